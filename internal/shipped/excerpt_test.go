package shipped

import (
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/console"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func builtInEngine(t *testing.T) *runtime.Engine {
	t.Helper()
	engine, err := stdlib.NewEngine(stdlib.Options{})
	succeed(t, err)
	return engine
}

// visitTrees gives each packet with the lines of its summary and its tree.
func visitTrees(t *testing.T, engine *runtime.Engine, source hw.Source, visit func(*dec.Packet, []*dec.Line)) {
	summary, tree := handle.Of(engine.Program()).SummaryView(), handle.Of(engine.Program()).TreeView(false)
	_, err := engine.Scan(t.Context(), source, runtime.Query{Everything: true}, func(visited *lang.Packet) error {
		p := handle.Of(visited)
		visit(p, append(append([]*dec.Line(nil), summary.Lines(p)...), tree.Lines(p)...))
		return nil
	})
	succeed(t, err)
}

// oneOfEachKind returns a frame for each list of headers that the captures hold.
func oneOfEachKind(t *testing.T, engine *runtime.Engine, paths ...string) (kinds []hw.Frame) {
	seen := map[string]bool{}
	for _, path := range paths {
		reader, err := hw.Open(path)
		succeed(t, err)
		var frames []hw.Frame
		for f := (hw.Frame{}); reader.Next(&f) == nil; {
			frames = append(frames, f.Clone())
		}
		succeed(t, reader.Close())
		visitTrees(t, engine, hw.Frames(frames), func(p *dec.Packet, lines []*dec.Line) {
			headers := map[*dec.Header]bool{}
			var kind string
			for _, line := range lines {
				if line.Header != nil && !headers[line.Header] {
					kind, headers[line.Header] = kind+" "+line.Header.Name, true
				}
			}
			if !seen[kind] {
				seen[kind], kinds = true, append(kinds, frames[p.Frame.Number-1])
			}
		})
	}
	return kinds
}

// builtCapture saves a packet for each header that can be built with no settings.
func builtCapture(t *testing.T, engine *runtime.Engine) string {
	session := handle.Of(engine).Console(console.Options{Output: io.Discard})
	succeed(t, session.Feed(t.Context(), "built = []"))
	for _, h := range handle.Of(engine.Program()).Headers() {
		_ = session.Feed(t.Context(), "built.append(packet("+h.Name+" = {}))")
	}
	path := filepath.Join(t.TempDir(), "built.pcapng")
	succeed(t, session.Feed(t.Context(), "trace(built).save("+strconv.Quote(path)+")"))
	return path
}

func TestAPrintedDecoderReplacesOursAndChangesNothing(t *testing.T) {
	built, err := ReadDecoders()
	succeed(t, err)
	ours := builtInEngine(t)
	frames := oneOfEachKind(t, ours, builtCapture(t, ours),
		testenv.Captures(t, "lab", "mad", "small-saquery.pcap"), testenv.Captures(t, "lab", "mad", "small-smpquery.pcap"))
	if len(frames) < 30 {
		t.Fatalf("found only %d kinds of frame", len(frames))
	}
	shown := func(engine *runtime.Engine) (trees []string) {
		visitTrees(t, engine, hw.Frames(frames), func(_ *dec.Packet, lines []*dec.Line) {
			var tree strings.Builder
			for _, line := range lines {
				tree.WriteString(line.Label + ": " + string(line.Text) + " " + line.Color + "\n")
			}
			trees = append(trees, tree.String())
		})
		return trees
	}
	want := shown(ours)
	// An engine is slow to build, so each gets several names, from far apart in the alphabet.
	batches := make([][]string, 32)
	for i, name := range slices.Sorted(maps.Keys(built.Names())) {
		batches[i%len(batches)] = append(batches[i%len(batches)], name)
	}
	for _, names := range testenv.Sample(batches, 2) {
		t.Run(strings.Join(names, ","), func(t *testing.T) {
			t.Parallel()
			text, err := built.Excerpt(names)
			succeed(t, err)
			engine, err := stdlib.NewEngine(stdlib.Options{Decoders: []lang.Source{{Name: "mine.dec", Text: text}}})
			succeed(t, err)
			for _, name := range names {
				if h := handle.Of(engine.Program()).Header(name); h != nil && !h.Extern && h.Pos.Source.Name != "mine.dec" {
					t.Errorf("%s is still the header of %s", name, h.Pos)
				}
			}
			for i, got := range shown(engine) {
				if got != want[i] {
					t.Fatalf("got\n%s\nwant\n%s", got, want[i])
				}
			}
		})
	}
}

func TestAHeaderIsPrintedWithItsOwnBlocksOnly(t *testing.T) {
	built, err := ReadDecoders()
	succeed(t, err)
	excerpt, err := built.Excerpt([]string{"bth"})
	succeed(t, err)
	blocks := regexp.MustCompile(`(?m)^(header|build|display) \w+`).FindAllString(excerpt, -1)
	slices.Sort(blocks)
	if want := []string{"build bth", "display bth", "header bth"}; !slices.Equal(blocks, want) {
		t.Errorf("got %q, want %q", blocks, want)
	}
}
