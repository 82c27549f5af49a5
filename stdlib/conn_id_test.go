package stdlib_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

// stream hides that a source can be read twice.
type stream struct{ hw.Source }

// countedForks counts the frames that are read ahead.
type countedForks struct {
	hw.Source
	fork  hw.Source
	ahead *int
}

type countedSource struct {
	hw.Source
	frames *int
}

func (c countedForks) Fork() hw.Source { return countedSource{c.fork, c.ahead} }

func (c countedSource) Next(f *hw.Frame) error {
	*c.frames++
	return c.Source.Next(f)
}

// reviser is a consumer that keeps the side of each packet, and applies the revisions.
type reviser struct {
	sides   []event.Side
	changed int
}

func (r *reviser) Start(run *runtime.Run) error {
	pump := handle.Of(run)
	pump.OnRevision(func(revision event.Revision) {
		for i, side := range r.sides {
			if side == revision.Old {
				r.sides[i] = revision.New
				r.changed++
			}
		}
	})
	program := pump.Bus.Program
	conn := program.Header("conn").FirstSlot
	keep := func(p *dec.Packet) {
		r.sides = append(r.sides, event.Side{ID: int(p.Nums[conn]), Direction: uint8(p.Nums[conn+1])})
	}
	return pump.Bus.Tap(event.Tap{
		Filter: must(program.Condition(dec.Plain("filter", "conn"))),
		Bind:   func(*dec.Shape) func(*dec.Packet) { return keep },
	})
}

func (r *reviser) Finish(runtime.Summary) error { return nil }

func (r *reviser) texts() (texts []string) {
	for _, side := range r.sides {
		texts = append(texts, fmt.Sprintf("%d/%d", side.ID, side.Direction))
	}
	return texts
}

func queriedSides(t *testing.T, frames []hw.Frame) (texts []string) {
	for _, row := range columns(t, frames, "conn", "conn.id", "conn.direction") {
		texts = append(texts, strings.Join(row, "/"))
	}
	return texts
}

func printedSides(t *testing.T, script *runtime.Script, source hw.Source) []string {
	var output strings.Builder
	must(script.Verify(t.Context(), source, runtime.RunOptions{Output: &output}))
	return strings.Fields(output.String())
}

const printSide = `on("conn", lambda p: print("%d/%d" % (p.conn.id, p.conn.direction)))`

func TestQueriesScriptsAndRevisionsAgreeOnEveryID(t *testing.T) {
	script, revised := setupOf(printSide), 0
	for _, path := range testenv.Glob(t, "lab/*/*.pcap*") {
		if strings.HasSuffix(path, ".json") || testing.Short() && !strings.Contains(path, "multi-qp") {
			continue
		}
		whole := read(t, path)
		whole = whole[:min(len(whole), 1500)]
		bare := where(t, whole, "!mad")
		views := map[string][]hw.Frame{"whole": whole, "without handshakes": bare}
		for _, from := range []int{1, 2, 5, len(bare) / 2} {
			views[fmt.Sprint("from frame ", from+1)] = bare[min(from, len(bare)):]
		}
		for name, frames := range views {
			once := &reviser{}
			must(engine().Run(t.Context(), stream{hw.Frames(frames)}, once))
			revised += once.changed
			want := once.texts()
			if got := queriedSides(t, frames); !slices.Equal(got, want) {
				t.Errorf("%s, %s: a query has\n%v, and the revisions give\n%v", filepath.Base(path), name, got, want)
			}
			if got := printedSides(t, script, hw.Frames(frames)); !slices.Equal(got, want) {
				t.Errorf("%s, %s: a script has\n%v, and the revisions give\n%v", filepath.Base(path), name, got, want)
			}
		}
	}
	if revised == 0 {
		t.Error("no packet was revised, so nothing was tried")
	}
}

// The facts of the capture say which queue pairs were connected.
func TestTheTwoQueuePairsOfAConnectionHaveOneIDThroughout(t *testing.T) {
	path := testenv.Captures(t, "lab", "roce", "rc-multi-qp.pcap")
	facts, ids := labFactsOf(t, path), map[string][]string{}
	for _, row := range columns(t, read(t, path), "conn", "ip.dst", "bth.dest_qp", "conn.id") {
		ids[row[0]+" "+row[1]] = append(ids[row[0]+" "+row[1]], row[2])
	}
	for _, qp := range facts.QPs {
		var both []string
		for side, address := range facts.Addresses {
			number := qp.Remote
			if side == qp.Side {
				number = qp.QPN
			}
			both = append(both, ids[fmt.Sprint(address, " ", number)]...)
		}
		if got := slices.Compact(both); len(got) != 1 {
			t.Errorf("QP %#x and its peer have the ids %v", qp.QPN, got)
		}
	}
}

func ackToFirstQP(psn int) hw.Frame {
	const qp = 0x11
	return local(fmt.Sprintf("1100ffff %08x %08x 1f000001", qp, psn), backwards...)
}

// pairedLate has a request each way before any response.
func pairedLate() []hw.Frame {
	return []hw.Frame{sendTo(0x12, 0), local("0400ffff 00000011 80005000 61626364", backwards...), ackToFirstQP(0)}
}

func TestAnUndonePairingLeavesNoTrace(t *testing.T) {
	// The first ACK seems to be for QP 0x12, until 0x13 shows that it sent the same PSNs. Then 0x13 goes ahead.
	frames := []hw.Frame{
		sendTo(0x12, 0), ackToFirstQP(0), sendTo(0x13, 0), sendTo(0x12, 1), sendTo(0x13, 1), ackToFirstQP(1),
		sendTo(0x13, 100), ackToFirstQP(100),
	}
	for i := range frames {
		frames[i].Time = int64(i)
	}
	live := printedSides(t, setupOf(printSide), stream{hw.Frames(frames)})
	if live[1] != "1/1" {
		t.Fatalf("the first ACK was never paired wrongly: %v", live)
	}
	want := strings.Fields("1/0 3/1 3/0 1/0 3/0 3/1 3/0 3/1")
	if got := queriedSides(t, frames); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAKeyedTriggerCountsAFrameThatIsPairedLate(t *testing.T) {
	triggers, _ := restarted(t, setupOf(`trigger(counter("bth", 3, per = "conn.id"))`), pairedLate())
	if !slices.Equal(triggers, []int{3}) {
		t.Errorf("it triggers at %v, want 3", triggers)
	}
}

func TestPlainAndCompressedFilesAreReadAhead(t *testing.T) {
	var plain, compressed bytes.Buffer
	writer := hw.NewWriter(&plain, hw.WriterOptions{})
	for _, f := range pairedLate() {
		must(0, writer.Write(&f))
	}
	must(0, writer.Flush())
	zipper := gzip.NewWriter(&compressed)
	must(zipper.Write(plain.Bytes()))
	must(0, zipper.Close())
	for name, content := range map[string][]byte{"plain": plain.Bytes(), "compressed": compressed.Bytes()} {
		path := filepath.Join(t.TempDir(), name)
		must(0, os.WriteFile(path, content, 0o600))
		file := must(hw.Open(path))
		got := printedSides(t, setupOf(printSide), file)
		must(0, file.Close())
		if want := []string{"1/0", "1/1", "1/1"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestOnlyWhatIsInDoubtIsReadAhead(t *testing.T) {
	oneWay := each(100, func(i int) hw.Frame { return sendTo(0x12+i%2, i/2) })
	settled := slices.Concat(pairedLate(), []hw.Frame{sendTo(0x12, 1), ackToFirstQP(1)}, each(100, func(i int) hw.Frame { return sendTo(0x12, 1+i) }))
	for name, c := range map[string]struct {
		script *runtime.Script
		frames []hw.Frame
		want   int
	}{
		"the shipped checks":       {must(engine().Compile(runtime.Options{}, "checks")), settled, 0},
		"a script without conn":    {setupOf(`on("rc.gap > 0", print)`), settled, 0},
		"one direction":            {setupOf(printSide), oneWay, 0},
		"until the pair is proved": {setupOf(printSide), settled, 5},
	} {
		ahead := 0
		printedSides(t, c.script, countedForks{hw.Frames(c.frames), hw.Frames(c.frames), &ahead})
		if ahead != c.want {
			t.Errorf("%s: %d frames were read ahead, want %d", name, ahead, c.want)
		}
	}
}
