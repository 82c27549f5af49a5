package runtime_test

import (
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime"
)

func TestChangedCallsAHandlerWithThePreviousValues(t *testing.T) {
	frames := []hw.Frame{ack(1, 5), ack(2, 6), ack(1, 5), other(), nak(1, 7), ack(2, 6), data(2, 6, 9)}
	for _, c := range []struct{ pattern, want string }{
		{`changed("toy.psn", key = "toy.qp")`, "5: 5 7 3\n"},
		{`changed("toy.psn", key = "toy.qp", first = True)`, "1: None 5 None\n2: None 6 None\n5: 5 7 3\n"},
		{`changed("toy.psn", when = "wire.kind == ACK")`, "2: 5 6 1\n3: 6 5 2\n6: 5 6 3\n"},
		{`changed(["toy.psn", "address.host"], key = "toy.qp")`, "5: [5, None] [7, None] 3\n7: [6, None] [6, \"10.0.0.1\"] 6\n"},
		{`changed(["address.va", "payload"], first = True)`, "7: None [9, b\"hi\"] None\n"},
		{`changed("wire.kind == NAK", when = "toy")`, "5: 0 1 3\n6: 1 0 5\n"},
		{`changed("toy.psn", when = counter("toy", 2))`, "5: 6 7 2\n7: 7 6 5\n"},
	} {
		script := "c = " + c.pattern + "\non(c, lambda p: print('%d:' % p.frame.number, c.previous, c.current, c.previous_frame))"
		_, printed := verify(t, compile(t, runtime.Options{}, script), frames...)
		equal(t, printed, c.want)
	}
}

func TestChangedInRules(t *testing.T) {
	const psn = `changed("toy.psn", key = "toy.qp")`
	frames := []hw.Frame{ack(1, 5), ack(1, 5), other(), ack(1, 8), cut(ack(1, 9), 3), ack(1, 6)}
	for _, c := range []struct{ declared, want string }{
		{`never(` + psn + `, msg = "{previous(toy.psn)} to {toy.psn}")`, "fail | r 5/2/1 | @4 5 to 8 [2] | @6 8 to 6 [4]"},
		{`never(` + psn + `, when = "toy.psn > 6", msg = "was {previous( toy.psn )}")`, "fail | r 1/1/1 | @4 was 5 [2]"},
		{
			`always("toy.psn > previous(toy.psn)", when = ` + psn + `)`,
			"fail | r 2/1/1 | @6 expected toy.psn > previous(toy.psn); got previous(toy.psn) = 8, toy.psn = 6 [4]",
		},
		{`never("previous(toy.psn > 6)", when = changed("toy.psn > 6"), msg = "fell")`, "fail | r 2/1/1 | @6 fell [4]"},
		{`never(counter(` + psn + `, 2), msg = "twice")`, "fail | r 5/1/1 | @6 twice [2 4]"},
	} {
		result, _ := verify(t, compile(t, runtime.Options{}, "rule('r')."+c.declared), frames...)
		equal(t, outline(result), c.want)
	}
}

func TestPreviousInAHandlersTexts(t *testing.T) {
	const script = `
r = rule("r")
kept = []
def f(p):
    kept.append(p)
    r.report("{previous(wire.kind)} then {wire.kind}")
on(changed("wire.kind"), f)
on_finish(lambda: print([p.get("previous(wire.kind)") for p in kept]))
`
	result, printed := verify(t, compile(t, runtime.Options{}, script), ack(1, 1), nak(1, 1), ack(1, 1))
	contains(t, outline(result), "@2 ACK then NAK", "@3 NAK then ACK")
	equal(t, printed, "[2, 3]\n")
}

func TestChangedComparesEveryInstance(t *testing.T) {
	list := func(last byte) hw.Frame { return toyFrame(kindList, 1, 1, 1, 0, last, 0) }
	_, printed := verify(t, compile(t, runtime.Options{}, `on(changed("item.id"), lambda p: print(p.frame.number))`), list(2), list(2), list(3))
	equal(t, printed, "3\n")
}

func TestChangedIsBounded(t *testing.T) {
	script := compile(t, runtime.Options{MaxKeys: 2}, `rule("r").never(changed("toy.psn", key = "toy.qp"), msg = "QP {toy.qp}")`)
	result, _ := verify(t, script, ack(1, 1), ack(2, 1), ack(3, 1), ack(3, 2))
	equal(t, outline(result), "fail | r 4/1/1 | @4 QP 3 [3]")
	equal(t, result.Evicted, 1)
}

func TestMistakesWithChanged(t *testing.T) {
	for script, want := range map[string]string{
		`changed([])`:                        "at least one value",
		`changed(5)`:                         "want a string or a list of strings",
		`changed("toy.pns")`:                 `did you mean "psn"?`,
		`changed("toy.psn", key = "toy.pq")`: `toy has no field "pq"`,
		`print(changed("toy.psn").previous)`: "only in a handler of this pattern",
		`rule("r").never(changed("toy.psn"), msg = "{previous(toy.qp)}")`:               "changed watches toy.psn",
		`on(changed("toy.psn"), print); rule("r").never("toy.psn < previous(toy.psn)")`: "previous(toy.psn) has no value here",
	} {
		contains(t, loadError(t, runtime.Options{}, script), want)
	}
}

func TestChangedRemembersAcrossRuns(t *testing.T) {
	const setup = everyTrigger + `
c = changed(["toy.psn", "address.host"], key = "toy.qp")
on(c, lambda p: print(c.previous, c.previous_frame))
`
	s := newSoak(t, compile(t, runtime.Options{}, setup))
	s.run(at(0, data(1, 5, 0)), at(1, ack(2, 5))).run(at(2, ack(2, 5)), at(3, data(1, 6, 0)))
	equal(t, s.printed.String(), "[5, \"10.0.0.1\"] None\n")
}
