package runtime_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime"
)

type saved struct {
	frames []frames
	files  [][]byte
}

func (s *saved) save(r *runtime.Recording) (string, error) {
	var list frames
	var f hw.Frame
	for source := r.Frames(); source.Next(&f) == nil; {
		list = append(list, f.Clone())
	}
	var file bytes.Buffer
	err := r.Write(&file)
	s.frames, s.files = append(s.frames, list), append(s.files, file.Bytes())
	return fmt.Sprint(r.Index), err
}

// String lists each recording's original frame numbers, with * for the trigger frame.
func (s *saved) String() string {
	var all []string
	for _, list := range s.frames {
		var numbers []string
		for _, f := range list {
			star := ""
			if len(f.Comments) > 0 && strings.HasPrefix(f.Comments[0], "trigger") {
				star = "*"
			}
			numbers = append(numbers, fmt.Sprint(f.ID, star))
		}
		all = append(all, strings.Join(numbers, " "))
	}
	return strings.Join(all, " | ")
}

func recordFrom(t *testing.T, setup string, source hw.Source) (*runtime.RecordResult, *saved, error) {
	t.Helper()
	files := &saved{}
	result, err := compile(t, runtime.Options{}, setup).Record(t.Context(), source, runtime.RecordOptions{Save: files.save})
	return result, files, err
}

// numbered returns frames of four bytes whose PSN is their number.
func numbered(count int) (list frames) {
	for n := 1; n <= count; n++ {
		list = append(list, ack(n%2, n))
	}
	return list
}

func TestWindows(t *testing.T) {
	for _, c := range []struct{ name, setup, want, flags string }{
		{"snapshot", "recording(buffer = 18)", "1 2 3 4", ""},
		{"snapshot of a short source", "", "1 2 3 4 5 6 7 8 9 10 11 12", "short"},
		{"position", "recording(buffer = 16, trigger_position = 75)\ntrigger('toy.psn == 6')", "4 5 6* 7", ""},
		{"position 0 keeps the trigger frame", "recording(buffer = 8, trigger_position = 0)\ntrigger('toy.psn == 6')", "6* 7 8", ""},
		{"position 100", "recording(buffer = 8, trigger_position = 100)\ntrigger('toy.psn == 6')", "5 6*", ""},
		{"an early trigger does not lengthen the rest", "recording(buffer = 32, trigger_position = 75)\ntrigger('toy.psn == 2')", "1 2* 3 4", "early"},
		{"frames", "recording(before = 2, after = 1)\ntrigger('toy.psn == 3')", "1 2 3* 4", ""},
		{"early and short", "recording(before = 11, after = 2)\ntrigger('toy.psn == 11')", "1 2 3 4 5 6 7 8 9 10 11* 12", "early short"},
		{"the first of several triggers", "recording(after = 2)\ntrigger('toy.psn == 6')\ntrigger('toy.psn == 5')", "5* 6 7", ""},
		{"filter_out beats filter_in, but not the trigger", "recording(before = 2, after = 1)\nfilter_in('toy.qp == 1')\nfilter_in('toy.psn == 9')\n" +
			"filter_out('toy.psn == 5')\nfilter_out('toy.psn == 7')\ntrigger(counter('toy', 6))", "1 3 6* 9", ""},
		{"nothing fires", "recording(buffer = 12)\ntrigger('item')", "10 11 12", ""},
		{"repeat starts counters afresh", "recording(before = 1, after = 1, repeat = True)\ntrigger(counter('toy', 3))", "2 3* 4 | 6 7* 8 | 10 11* 12", ""},
		{"repeat has a count", "recording(before = 0, repeat = 2)\ntrigger('toy.qp == 0')", "2* | 4*", ""},
		{"the frame that overflows begins the next", "recording(buffer = 10, trigger_position = 40, repeat = 2)\ntrigger('toy.qp == 1')", "1* 2 | 3* 4", ""},
		{"snapshots repeat", "recording(buffer = 22, repeat = True)", "1 2 3 4 5 | 6 7 8 9 10 | 11 12", ""},
		{"a finding", "recording(before = 1)\ntrigger(rule('r').never('toy.psn == 4'))", "3 4*", ""},
		{"a missed deadline", "recording(before = 1)\ntrigger(rule('r').expect('toy.psn == 2', 'item', within = 3 * ms))", "5 6*", ""},
		{"a handler", "recording(before = 1)\non('toy.psn == 2', lambda p: timer(ms, lambda: trigger()))", "2 3*", ""},
		{"a finding at the end", "recording(before = 1)\nr = rule('r')\ntrigger(r)\non_finish(lambda: r.report('x'))", "11 12*", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			result, files, err := recordFrom(t, c.setup, trace(numbered(12)...))
			if err != nil {
				t.Fatal(err)
			}
			equal(t, files.String(), c.want)
			equal(t, result.Triggered, strings.Contains(c.want, "*"))
			equal(t, result.FramesStored, len(strings.Fields(strings.ReplaceAll(c.want, "|", ""))))
			equal(t, result.Recordings[0].Early, strings.Contains(c.flags, "early"))
			equal(t, result.Recordings[0].Short, strings.Contains(c.flags, "short"))
		})
	}
}

// The ring works in chunks, so this runs it through many, with every kind of frame, against plain slices.
func TestTheRingKeepsFramesExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	var list frames
	for n := range 6000 {
		f := toyFrame(kindAck, 0, n+1, make([]byte, random.IntN(1+random.IntN(3)*random.IntN(900)))...)
		if random.IntN(300) == 0 {
			f.Data = append(f.Data, make([]byte, 20_000+random.IntN(400_000))...)
		}
		f.Time, f.ID, f.Length = epoch+int64(n)*600_000+random.Int64N(1<<20), uint64(n+1), len(f.Data)+random.IntN(2)*9
		if random.IntN(20) == 0 {
			f.Channel, f.Lost, f.Errors, f.Comments, f.Envelope = random.IntN(3), random.IntN(3), hw.ErrorCRC, []string{"a", ""}, []byte{1, 2}
		}
		list = append(list, f.Clone())
	}
	for range 20 {
		buffer, position, at := 1+random.IntN(3<<20), random.IntN(101), random.IntN(len(list))
		first, last, share := at, at, buffer*position/100
		for size := len(list[at].Data); first > 0 && size+len(list[first-1].Data) <= share; first-- {
			size += len(list[first-1].Data)
		}
		for size := 0; last+1 < len(list) && size+len(list[last+1].Data) <= buffer-share; last++ {
			size += len(list[last+1].Data)
		}
		_, files, err := recordFrom(t, fmt.Sprintf("recording(buffer = %d, trigger_position = %d)\ntrigger('toy.psn == %d')", buffer, position, at+1), hw.Frames(list))
		if err != nil {
			t.Fatal(err)
		}
		got := files.frames[0]
		if len(got) != last-first+1 {
			t.Fatalf("buffer %d at %d%%: %d frames from %d, want %d from %d", buffer, position, len(got), got[0].ID, last-first+1, first+1)
		}
		got[at-first].Comments = got[at-first].Comments[1:]
		if len(got[at-first].Comments) == 0 {
			got[at-first].Comments = nil
		}
		if !reflect.DeepEqual(got, list[first:last+1]) {
			t.Fatalf("buffer %d at %d%%: the frames differ", buffer, position)
		}
	}
}

func TestARecordingDescribesItself(t *testing.T) {
	const setup = `recording(before = 5, after = 1, truncate = 1)
filter_out("wire.kind == NAK")
on("wire.kind == NAK", lambda p: mark("NAK {toy.psn}"))
output("gp_out", "toy.psn == 4", shape = "toggle")
trigger("toy.psn == 3")`
	result, files, err := recordFrom(t, setup, trace(data(1, 1, 0), nak(1, 2), ack(1, 3), ack(1, 4)))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, len(result.Marks), 2)
	reader, err := hw.NewReader(bytes.NewReader(files.files[0]))
	if err != nil {
		t.Fatal(err)
	}
	contains(t, strings.Join(reader.Info().Comments, "\n"), setup, "Triggered at frame 3: toy.psn == 3")
	var printed strings.Builder
	again, err := compile(t, runtime.Options{}, `on("toy", lambda p: print(p.format("{frame.original} {frame.since_trigger} {frame.captured}/{frame.length} {frame.comment}")))`).
		Verify(t.Context(), reader, runtime.RunOptions{Output: &printed})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, printed.String(), `1 -2 ms 10/11 (absent)
3 0 ns 4/4 trigger: toy.psn == 3 (source frame 3)\nmark: NAK 2 (at source frame 2, which is not stored)
4 1 ms 4/4 mark: output gp_out toggle
`)
	contains(t, strings.Join(again.Notes, "\n"), "filtered", "payloads were cut")
}

func TestTheBufferIsSavedHoweverTheRunEnds(t *testing.T) {
	result, files, err := recordFrom(t, "trigger('item')\non('toy.psn == 3', lambda p: fail('oops'))", trace(numbered(9)...))
	contains(t, fmt.Sprint(err), "oops")
	equal(t, files.String(), "1 2 3")
	equal(t, result.FramesStored, 3)

	result, files, err = recordFrom(t, "recording(before = 2, repeat = True)\ntrigger('toy.psn == 2')", breaking{trace(numbered(5)...), io.ErrUnexpectedEOF})
	equal(t, err, nil)
	equal(t, files.String(), "1 2* | 4 5")
	equal(t, result.Complete, false)

	full := errors.New("the disk is full")
	result, err = compile(t, runtime.Options{}, "recording(before = 1, repeat = True)\ntrigger('toy.psn > 1')").Record(t.Context(), trace(numbered(5)...),
		runtime.RecordOptions{Save: func(*runtime.Recording) (string, error) { return "", full }})
	equal(t, err, full)
	equal(t, fmt.Sprint(result.FramesSeen, result.Files, *result.TriggerFrame), "2 [] 2")
}

func TestManualTrigger(t *testing.T) {
	for setup, want := range map[string]string{"on('toy.psn == 3', print)": "2 3* 4", "on_finish(lambda: print())": "5 6*"} {
		var button atomic.Bool
		files := &saved{}
		_, err := compile(t, runtime.Options{}, "recording(mode = 'manual', before = 1, after = 1)\ntrigger('toy')\n"+setup).
			Record(t.Context(), trace(numbered(6)...), runtime.RecordOptions{Manual: &button, Save: files.save, Output: onWrite(func() { button.Store(true) })})
		equal(t, err, nil)
		equal(t, files.String(), want)
	}
}

func TestProgress(t *testing.T) {
	result, _, _ := recordFrom(t, "trigger(sequence('toy.psn == 2', counter('toy.qp == 1', 9), 'item'))\ntrigger('address')", trace(numbered(8)...))
	var lines []string
	for _, p := range result.Progress {
		lines = append(lines, fmt.Sprintf("%d %s %s: %d matches, %d of %d", p.Depth, p.Role, p.Kind, p.Matches, p.Reached, p.Goal))
	}
	if want := []string{
		"0  sequence: 0 matches, 1 of 3", "1 step 1 condition: 1 matches, 0 of 0", "1 step 2 counter: 0 matches, 3 of 9",
		"2  condition: 4 matches, 0 of 0", "1 step 3 condition: 0 matches, 0 of 0", "0  condition: 0 matches, 0 of 0",
	}; !slices.Equal(lines, want) {
		t.Errorf("got\n%s", strings.Join(lines, "\n"))
	}
}

func TestMistakesInSetups(t *testing.T) {
	for setup, want := range map[string]string{
		"recording(mode = 'ring')":             "no mode",
		"recording(trigger_position = 101)":    "percentage",
		"recording(buffer = 0)":                "empty",
		"recording(before = -1)":               "out of range",
		"recording(repeat = 0)":                "True for no end",
		"recording()\nrecording()":             "only once",
		"trigger()":                            "condition to wait for",
		"filter_in('tyo')":                     `did you mean "toy"?`,
		"output('led', 'toy')":                 "trig_out or gp_out",
		"output('gp_out', 'toy', shape = 'x')": "pulse_high",
	} {
		contains(t, loadError(t, runtime.Options{}, setup), want)
	}
	_, _, err := recordFrom(t, "recording(mode = 'event')", trace())
	contains(t, fmt.Sprint(err), "has no trigger")
}

func TestWhatATriggerCouldNotTellIsReported(t *testing.T) {
	result, files, _ := recordFrom(t, "trigger('toy.psn == 9')\nfilter_in('toy.psn > 0')\non_finish(lambda: mark('end'))", trace(ack(1, 1), cut(ack(1, 9), 2)))
	equal(t, result.Progress[0].Unknown, 1)
	contains(t, strings.Join(result.Notes, "\n"), "a trigger held for 1 event", "a filter held for 1 frame")
	contains(t, string(files.files[0]), "mark: end (at source frame 2")
}

func TestTheEndOfAStreamSavesTheRest(t *testing.T) {
	_, first, _ := recordFrom(t, "recording(before = 9, after = 9)\ntrigger('toy.psn == 4')", trace(numbered(5)...))
	stream, err := hw.NewReader(bytes.NewReader(first.files[0]))
	if err != nil {
		t.Fatal(err)
	}
	result, files, _ := recordFrom(t, "recording(before = 2, repeat = True)\ntrigger(any_of('item', 'toy.psn == 2'))", stream)
	equal(t, files.String(), "1 2* | 4 5")
	equal(t, result.Recordings[0].Trigger, "any_of at test.star:2, on toy.psn == 2")
}
