package runtime_test

import (
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

func TestTableActsAsADict(t *testing.T) {
	const uses = `
print(bool(t), t.get(1), t.get(1, 2), t.setdefault("a", []), t.pop(5, None))
t[1, 2] = 3
t[1, 2] += 1
t["a"].append(7)
print(bool(t), len(t), "a" in t, "b" in t, t.keys(), t.values(), t.items(), [k for k in t], dict(t))
print(t.pop("a"), len(t), t.clear(), len(t))
`
	_, want := verify(t, compile(t, runtime.Options{}, "t = {}"+uses))
	_, got := verify(t, compile(t, runtime.Options{}, "t = table()"+uses))
	equal(t, got, want)
}

func TestTableDropsTheLeastRecentlyUsed(t *testing.T) {
	const script = `
t = table(max_keys = 2, on_drop = lambda k, v: print("dropped", k, v))
on("wire.kind == ACK", lambda p: t.setdefault(p.toy.qp, p.toy.psn))
def end():
    print(t, t.evicted)
    for k in t:
        t.pop(k)
    t[0] = t
    print(t)
on_finish(end)
`
	result, printed := verify(t, compile(t, runtime.Options{}, script), ack(1, 10), ack(2, 20), ack(1, 11), ack(3, 30))
	equal(t, printed, "dropped 2 20\ntable({1: 10, 3: 30}) 1\ntable({0: table(...)})\n")
	equal(t, result.Evicted, 0)
}

func TestTableExpiresAfterTheLastWrite(t *testing.T) {
	const script = `
t = table(expire = 10, on_drop = lambda k, v: print("dropped", k, "at", now()))
t["early"] = 0
def write(p):
    t[p.toy.qp] = 0
on("wire.kind == ACK", write)
on("wire.kind == NAK", lambda p: print(now(), t.get(p.toy.qp)))
`
	_, printed := verify(t, compile(t, runtime.Options{}, script), at(0, ack(1, 0)), at(5, ack(1, 0)), at(15, nak(1, 0)), at(16, nak(1, 0)))
	equal(t, printed, "dropped early at 11\n15 0\ndropped 1 at 16\n16 None\n")
}

func TestTableWithNoLimitOfItsOwnReportsWhatItLost(t *testing.T) {
	script := compile(t, runtime.Options{MaxKeys: 1}, "t = table()\non('toy', lambda p: t.setdefault(p.toy.qp))")
	result, _ := verify(t, script, ack(1, 0), ack(2, 0), ack(3, 0))
	contains(t, strings.Join(result.Notes, "\n"), "2 keys had to be evicted", "--max-keys")
}

func TestTableThatRefillsItselfIsStopped(t *testing.T) {
	testenv.Long(t)
	script := compile(t, runtime.Options{}, "t = table(expire = 1, on_drop = lambda k, v: t.setdefault(k))\nt[0] = 0")
	_, err := script.Verify(t.Context(), trace(ack(1, 0), at(1e12, ack(1, 0))), runtime.RunOptions{})
	if err == nil {
		t.Fatal("no error")
	}
	contains(t, err.Error(), "use a longer expire", "in on_drop")
}

func TestMistakesWithTable(t *testing.T) {
	for script, want := range map[string]string{
		`table(max_keys = 0)`:          "at least 1",
		`table(expire = 0)`:            "above zero",
		`table(on_drop = lambda v: v)`: "the key and its value",
		`table()[[]] = 1`:              "unhashable",
		`table()[1]`:                   "key 1 not in table",
		`table().pop(1)`:               "missing key",
	} {
		contains(t, loadError(t, runtime.Options{}, script), want)
	}
}
