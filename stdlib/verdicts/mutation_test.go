package verdicts

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

var mutantFolder = flag.String("mutants", "", "write each mutant that runs to `folder`, as KIND.CAPTURE.pcapng")

func sameFrames(a, b []hw.Frame) bool {
	return slices.EqualFunc(a, b, func(x, y hw.Frame) bool { return x.Time == y.Time && bytes.Equal(x.Data, y.Data) })
}

// mutate returns a capture with the bug put in, and the numbers of the frames that show it.
func (k kind) mutate(t *testing.T, b *base) (frames []hw.Frame, showing []int) {
	m := &mutant{packets: b.packets(t)}
	healthy := framesOf(m.packets)
	m.apply(k.at(m.packets), do(shows, k.edit))
	frames = framesOf(m.packets)
	if sameFrames(frames, healthy) {
		t.Fatal("the edit changes nothing")
	}
	if *mutantFolder != "" {
		writeFrames(t, filepath.Join(*mutantFolder, k.name+"."+b.name+".pcapng"), frames)
	}
	return frames, m.showingFrames()
}

func writeFrames(t *testing.T, path string, frames []hw.Frame) {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	var file bytes.Buffer
	writer := hw.NewWriter(&file, hw.WriterOptions{})
	for _, f := range frames {
		check(writer.Write(&f))
	}
	check(writer.Flush())
	check(os.MkdirAll(filepath.Dir(path), 0o777))
	check(os.WriteFile(path, file.Bytes(), 0o666))
}

// A mutant must differ from its capture by the bug alone, so mending must give back what drivers and adapters sent.
func TestMendingKeepsGoodFrames(t *testing.T) {
	for _, path := range testenv.Glob(t, "lab/roce/rc-*.pcap", "lab/roce/u*.pcap", "lab/mad/small-s*.pcap", "public/ib_erf_*.pcap") {
		for i, f := range readFrames(t, path) {
			if !bytes.Equal(parse(f).frame().Data, f.Data) {
				t.Fatalf("%s: frame %d changes", path, i+1)
			}
			p := parse(f)
			p.setBody(p.body())
			if !bytes.Equal(p.frame().Data, f.Data) {
				t.Fatalf("%s: the lengths of frame %d change", path, i+1)
			}
		}
	}
}

func TestUnmutatedCapturesAreHealthy(t *testing.T) {
	var bases []*base
	for _, k := range kinds {
		for _, b := range k.in {
			if !slices.Contains(bases, b) {
				bases = append(bases, b)
			}
		}
	}
	for _, b := range testenv.Sample(bases, 4) {
		t.Run(b.name, func(t *testing.T) {
			t.Parallel()
			frames := framesOf(b.packets(t))
			for _, args := range []string{"", "--exact"} {
				got := checksByArgs[args].verify(t, frames)
				if !got.passed() || !b.heals && !got.quiet() {
					t.Errorf("verify %s: %s", args, got)
				}
			}
		})
	}
}

// score is what became of one kind's mutants.
type score struct {
	run, caught, noticed int
	rules                []string // those whose errors point at the bug
}

func (s *score) try(t *testing.T, k kind, b *base) {
	frames, showing := k.mutate(t, b)
	s.run++

	got := exact.verify(t, frames)
	pointing := got.pointingAt(showing, runtime.SeverityError)
	if got.failed() && len(pointing) > 0 {
		s.caught++
		s.rules = append(s.rules, pointing[0].Rule)
	} else {
		t.Errorf("verify --exact: want an error at one of the frames %v, got %s", showing[:min(len(showing), 8)], got)
	}

	if noticed(t, b, plain.verify(t, frames)) {
		s.noticed++
	}
}

// noticed reports whether a plain run does not pass, or warns by a rule that the capture without the bug leaves silent.
func noticed(t *testing.T, b *base, got outcome) bool {
	if !got.passed() || !b.heals {
		return !got.quiet()
	}
	healthy := plain.verify(t, framesOf(b.packets(t))).loud()
	return slices.ContainsFunc(got.loud(), func(f runtime.Finding) bool {
		return !slices.ContainsFunc(healthy, func(h runtime.Finding) bool { return h.Rule == f.Rule })
	})
}

func TestMutants(t *testing.T) {
	scores := make([]score, len(kinds))
	t.Cleanup(func() { summarize(t, scores) }) // after the parallel subtests
	for i, k := range kinds {
		if testing.Short() && i%25 != 0 {
			continue
		}
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			for _, b := range k.in {
				t.Run(b.name, func(t *testing.T) { scores[i].try(t, k, b) })
			}
		})
	}
}

// summarize prints the table, and holds the plain runs to their share if the whole campaign ran.
func summarize(t *testing.T, scores []score) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "kind\tmutants\tfail under --exact\tnoticed by a plain run\trules")
	var missed []string
	whole := true
	for i, s := range scores {
		whole = whole && s.run == len(kinds[i].in)
		if s.run == 0 {
			continue
		}
		slices.Sort(s.rules)
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\n", kinds[i].name, s.run, s.caught, s.noticed, strings.Join(slices.Compact(s.rules), " "))
		if s.noticed < s.run {
			missed = append(missed, kinds[i].name)
		}
	}
	err := table.Flush()
	if err != nil {
		t.Error(err)
	}
	if testing.Verbose() {
		t.Logf("\n%s", &text)
	}
	if !whole {
		return
	}
	t.Logf("a plain run notices %d of %d kinds, and misses %v", len(kinds)-len(missed), len(kinds), missed)
	if 10*len(missed) > len(kinds) {
		t.Error("a plain run must notice 90% of the kinds")
	}
}

func TestHiddenBugsPass(t *testing.T) {
	doc, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "dev", "mutations.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range testenv.Sample(hiddenKinds, 2) {
		row := fmt.Sprintf("| `%s` | %s |", k.name, k.reason)
		if !bytes.Contains(doc, []byte(row)) {
			t.Errorf("mutations.md lacks the row %s", row)
		}
		for _, b := range k.in {
			t.Run(k.name+"/"+b.name, func(t *testing.T) {
				t.Parallel()
				frames, _ := k.mutate(t, b)
				got := exact.verify(t, frames)
				if !got.passed() {
					t.Error(got)
				}
			})
		}
	}
}
