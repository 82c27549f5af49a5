package runtime_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/ibscript/ibscript/runtime"
)

func TestHandlers(t *testing.T) {
	list := toyFrame(kindList, 1, 1, 5, 0xff, 6, 2)
	for _, c := range []struct {
		name, script string
		frames       frames
		want         string
	}{
		{"fields", `on("toy", lambda p: print(p.toy.psn, p.wire.kind, p.address, p.frame.number, p.frame.time))`,
			frames{ack(1, 7), data(1, 8, 3)}, "7 2 None 1 0;8 1 address(va = 3, host = \"10.0.0.1\") 2 1000000"},
		{"bytes and nested headers", `on("payload", lambda p: print(hex(p.payload), len(p.payload), p.toy.address.va))`, frames{data(1, 8, 3)}, "6869 2 3"},
		{"what is cut is None", `on("toy", lambda p: print(p.toy.qp, p.toy.psn, p.payload, p.frame.truncated))`, frames{cut(data(1, 8, 3), 2)}, "1 None None 1"},
		{"arrays are lists", `on("item", lambda p: print([i.size for i in p.toy.items], p.item.id, len(p.item), p.item[1].id, type(p.toy.items)))`,
			frames{list}, "[-1, 2] [5, 6] 2 6 list"},
		{"expressions", `on("toy", lambda p: print(p.get("toy.psn + 1"), p.matches("wire.kind == ack"), p.format("{wire.kind}")))`, frames{ack(1, 7)}, "8 True ACK"},
		{"order of declaration", "on('toy', lambda p: print('a'))\non('toy.psn == 2', lambda p: print('b'))\non_finish(lambda: print('end'))\nprint('top')",
			frames{ack(1, 1), ack(1, 2)}, "top;a;a;b;end"},
		{"an unknown condition calls nothing", `on("toy.psn != 1", lambda p: print("x"))`, frames{cut(ack(1, 2), 2)}, ""},
		{"state and globals change", "st = state(n = 0)\nseen = {}\ndef f(p):\n\tst.n += 1\n\tseen[p.toy.qp] = st.n\non('toy', f)\non_finish(lambda: print(st, seen))",
			frames{ack(1, 1), ack(2, 2), ack(1, 3)}, "state(n = 3) {1: 3, 2: 2}"},
		{"a paused handler", "h = on('toy', lambda p: print(p.toy.psn), paused = True)\non('toy.psn == 1', lambda p: h.resume())\non('toy.psn == 3', lambda p: h.pause())",
			frames{ack(1, 1), ack(1, 2), ack(1, 3), ack(1, 4)}, "2;3"},
		{"stop", "on('toy', lambda p: print(p.toy.psn))\non('toy.psn == 2', lambda p: stop())\non_finish(lambda: print('end'))",
			frames{ack(1, 1), ack(1, 2), ack(1, 3)}, "1;2;end"},
		{"timers ring before the frame that reaches them", "on('toy', lambda p: print(p.toy.psn))\ntimer(2 * ms, lambda: print('b', now()))\n" +
			"timer(1.5 * ms, lambda: print('a', now()))\ntimer(1, lambda: print('no')).cancel()\ntimer(s, lambda: print('late'))",
			frames{ack(1, 1), ack(1, 2), ack(1, 3)}, "1;2;a 1500000;b 2000000;3"},
		{"time does not step back", `on("toy", lambda p: print(now(), p.frame.time, p.frame.delta))`,
			frames{at(0, ack(1, 1)), at(50, ack(1, 1)), at(20, ack(1, 1))}, "0 0 0;50 50 50;50 20 -30"},
		{"counts are current", "r = rule('r').never('toy.psn == 2')\non('toy', lambda p: print(r.exercised, r.findings))", frames{ack(1, 1), ack(1, 2)}, "1 0;2 1"},
		{"library", `print(hex(255), hex(10, width = 4), hex(-1), duration(81200), sum([1, 2]), enum("wire.kind").NAK, enum("toy_kind").ACK, 2 * MB)`,
			nil, "0xff 0x000a -0x1 81.2 us 3 3 2 2097152"},
		{"a struct that holds itself", "l = []\na = struct(x = l)\nl.append(a)\nprint(a, struct(n = 1) == struct(n = 1), a == enum('toy_kind'))", nil, "struct(x = [struct(...)]) True False"},
		{"printing cannot steer a terminal", `print("a\x1b[2Jb\tc")`, nil, "a\\x1b[2Jb\tc"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, printed := verify(t, compile(t, runtime.Options{}, c.script), c.frames...)
			equal(t, strings.ReplaceAll(strings.TrimSuffix(printed, "\n"), "\n", ";"), c.want)
		})
	}
}

// However a handler holds on to its event, the event must still read the same at the end.
func TestKeptEventsStayValid(t *testing.T) {
	for body, read := range map[string]string{
		"kept.append(p)":                            "k.toy.psn",
		"kept.append(p.toy)":                        "k.psn",
		"kept.append(p.toy.address)":                "k.va",
		"h = p.toy; g = h; kept.append(g)":          "k.psn",
		"kept.append(p.item or p.toy)":              "k.psn",
		"kept.append(p.toy if p.toy else None)":     "k.psn",
		"kept.append(lambda: p.toy.psn)":            "k()",
		"h = p.toy; kept.append(lambda: h.psn)":     "k()",
		"kept.append(lambda h = p.toy: h.psn)":      "k()",
		"kept.append(p.get)":                        "k('toy.psn')",
		"kept.append(p.toy[0])":                     "k.psn",
		"kept.extend([h for h in p.toy])":           "k.psn",
		"for h in p.toy: kept.append(h)":            "k.psn",
		"for h in p.toy: keep(h.psn)":               "k",
		"kept.extend([p.toy for _ in [1]])":         "k.psn",
		"kept.append(getattr(p, 'toy'))":            "k.psn",
		"kept.append(same(p))":                      "k.toy.psn",
		"keep(p.toy)":                               "k.psn",
		"keep(x = p)":                               "k.toy.psn",
		"keep_all(p)":                               "k.toy.psn",
		"a, b = p, 1; kept.append(a)":               "k.toy.psn",
		"st = state(e = None); st.e = p; keep(st)":  "k.e.toy.psn",
		"h = p.wire; h = p.toy; kept.append(h)":     "k.psn",
		"timer(0, lambda: None); keep(p.toy.psn)":   "k",
		"keep(p.toy.psn if peek(p.toy) else None)":  "k",
		"kept.append({'a': (p.toy,)})":              "k['a'][0].psn",
		"x = []; x += [p]; kept.append(x)":          "k[0].toy.psn",
		"kept.append((p).toy and (p.toy).address)":  "k.va",
		"kept.append(struct(event = p).event.toy)":  "k.psn",
		"kept.append(None); kept[-1] = p.toy":       "k.psn",
		"keep_second(1, p.address); peek(p.toy)":    "k.va",
		"kept.append(p.toy.address or p.wire.kind)": "k.va",
	} {
		script := fmt.Sprintf(`
kept = []
def same(x): return x
def keep(x): kept.append(x)
def keep_all(*all): kept.extend(all)
def keep_second(a, b): kept.append(b)
def peek(h): return h.qp
def handle(p):
    %s
on("toy", handle)
on_finish(lambda: print([%s for k in kept]))`, body, read)
		if _, printed := verify(t, compile(t, runtime.Options{}, script), data(1, 1, 1), data(1, 2, 2)); printed != "[1, 2]\n" {
			t.Errorf("%s: read %s", body, printed)
		}
	}
}

func TestAHandlerThatOnlyReadsGetsNoCopy(t *testing.T) {
	script := compile(t, runtime.Options{}, `
r = rule("r")
def psn(toy):
    return toy.psn
def handle(p):
    toy = p.toy
    if p.address and toy != None and not p.item:
        r.check(psn(toy) < 5, "{toy.psn}")
on("toy", handle)`)
	// Starlark allocates a frame for each call, and an argument list for check.
	if n := allocationsPerFrame(t, script, data(1, 1, 8)); n > 3.01 {
		t.Errorf("%.2f allocations per frame", n)
	}
}

func TestATimerFindsAtTheFrameThatSetIt(t *testing.T) {
	script := compile(t, runtime.Options{}, "r = rule('r')\non('address', lambda p: timer(ms, lambda: r.check(False, 'psn {toy.psn}')))")
	result, _ := verify(t, script, data(1, 5, 0), ack(1, 6), ack(1, 7))
	equal(t, outline(result), "fail | r 1/1/0 | @1 psn 5")
}

func TestFigures(t *testing.T) {
	result, printed := verify(t, compile(t, runtime.Options{}, `
h = histogram("size", unit = "B")
for n in range(1, 1001):
    h.add(n)
h.add(None)
print(h.count, h.min, h.max, h.mean, h.sum, h.percentile(10), histogram("empty").max)
metric("rate", 1)
metric("rate", 2.5, unit = "Gb/s")
metric("nothing", None)`))
	equal(t, printed, "1000 1 1000 500.5 500500 100 None\n")
	h := result.Histograms[0]
	if h.P50 < 500 || h.P50 > 505 || h.P99 < 990 || h.P99 > 999 {
		t.Errorf("percentiles are off by more than 1%%: %+v", h)
	}
	equal(t, fmt.Sprint(h.Buckets[:3], h.Buckets[9]), "[{1 1 1} {2 3 2} {4 7 4}] {512 1023 489}")
	equal(t, fmt.Sprint(result.Metrics), "[{rate 2.5 Gb/s}]")
}

func TestConcurrentRunsShareNothing(t *testing.T) {
	script := compile(t, runtime.Options{}, `
seen = []
r = rule("r").never("item.id == 1")
on("toy", lambda p: seen.append(p.format("{toy.qp}")))
on_finish(lambda: r.check(False, ",".join(seen)))`)
	var all sync.WaitGroup
	for qp := range 8 {
		all.Go(func() {
			result, _ := verify(t, script, ack(qp, 1), ack(qp, 2))
			equal(t, outline(result), fmt.Sprintf("fail | r 1/1/0 | @2 %d,%d", qp, qp))
		})
	}
	all.Wait()
}

func TestAFindingAtAFrameNumberHasThatFramesTime(t *testing.T) {
	script := compile(t, runtime.Options{}, "r = rule('r')\non_finish(lambda: r.report('x', at = 2))")
	result, _ := verify(t, script, ack(1, 1), ack(1, 2), ack(1, 3))
	equal(t, result.Findings[0].Time, ms)
}
