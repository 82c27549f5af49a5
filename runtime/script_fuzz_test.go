package runtime_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

var fuzzedScripts = []string{
	"r = rule('r', 'doc', severity = 'warning')\nr.never('wire.kind == NAK', msg = '{toy.psn}')\nr.always('toy.qp < 2', when = 'toy')",
	"rule('r').expect('wire.kind == DATA', 'wire.kind == ACK', within = 3 * ms, per = 'toy.qp')\nwaive('r', 'known')",
	"n = param('n', 2, 'doc')\nrule('r').never(counter('toy', n, per = 'toy.qp', within = 5 * ms))",
	"rule('r').never(sequence('wire.kind == DATA', 'wire.kind == NAK', per = 'toy.qp'))",
	"h, seen = histogram('h'), state(n = 0)\ndef f(p):\n    seen.n += 1\n    h.add(p.toy.psn)\n    mark(p.format('{toy.qp:hex}'))\non('toy', f)\non_finish(lambda: metric('n', seen.n))",
	"r = rule('r')\non('item', lambda p: r.check(p.get('len(toy.items)') > p.toy.items[0].size, 'x', at = 1, related = [2]))",
	"r = rule('r')\non('toy', lambda p: r.unknown('x') if p.matches('payload') else timer(ms, lambda: r.report(duration(5) + hex(3))).cancel())",
	"load('checks/_lib.star', 'forbid')\nforbid('a.b', 'address.host == 10.0.0.1')\non('payload', lambda p: print(p, p.payload.data, dir(p)))",
	"recording(buffer = 16, trigger_position = 75, repeat = 2)\nfilter_in('toy.qp == 1')\nfilter_out('item')\ntrigger(counter('toy', 3))",
	"recording(before = 1, after = 2, repeat = True, truncate = 1)\non('toy.psn == 2', lambda p: timer(ms, lambda: trigger()))",
}

// FuzzScript compiles a text, and runs it both as a check and as a recording setup.
func FuzzScript(f *testing.F) {
	for _, text := range fuzzedScripts {
		f.Add(text)
	}
	engine := toyEngine(f)
	traffic := frames{data(1, 1, 7), ack(1, 1), data(1, 2, 8), nak(1, 2), toyFrame(kindList, 2, 3, 1, 2, 3), other(), cut(data(2, 4, 9), 3), ack(2, 4)}
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		// Lint stops at the deadline, and Compile would spend the whole step limit on an endless loop.
		source := lang.Source{Name: "fuzzed.star", Text: text}
		_ = engine.Lint(ctx, nil, []lang.Source{source})
		if ctx.Err() != nil {
			return
		}
		script, err := engine.CompileSource(runtime.Options{MaxKeys: 2, MaxFindings: 2}, source)
		if err == nil {
			err = runBothWays(ctx, t, script, traffic)
		}
		if err != nil && (err.Error() == "" || strings.Contains(err.Error(), "runtime error")) {
			t.Errorf("the error is %q", err)
		}
	})
}

func runBothWays(ctx context.Context, t *testing.T, script *runtime.Script, traffic frames) error {
	result, err := script.Verify(ctx, trace(traffic...), runtime.RunOptions{})
	if err != nil {
		return err
	}
	if result.Verdict == runtime.Pass && !result.Complete {
		t.Error("a run that broke off passed")
	}
	save := func(r *runtime.Recording) (string, error) { return "saved", r.Write(io.Discard) }
	_, err = script.Record(ctx, trace(traffic...), runtime.RecordOptions{Save: save})
	return err
}
