package runtime_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

// soak is a series of runs of one setup, each resuming the last through JSON.
type soak struct {
	*testing.T
	script *runtime.Script
	log    *slog.Logger
	stored []byte
	seen   int
	// Frames are numbered through all runs.
	triggers []int
	printed  strings.Builder
	result   *runtime.RecordResult
}

func newSoak(t *testing.T, script *runtime.Script) *soak {
	return &soak{T: t, script: script}
}

func (s *soak) state() (state *runtime.RecordState) {
	if s.stored != nil {
		s.must(json.Unmarshal(s.stored, &state))
	}
	return state
}

func (s *soak) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *soak) run(list ...hw.Frame) *soak {
	var last runtime.RecordState
	var err error
	s.result, err = s.script.Record(s.Context(), hw.Frames(list), runtime.RecordOptions{
		Resume: s.state(), Checkpoint: func(state runtime.RecordState) { last = state }, Output: &s.printed, Log: s.log,
		Save: func(r *runtime.Recording) (string, error) {
			if r.TriggerFrame != nil {
				s.triggers = append(s.triggers, s.seen+*r.TriggerFrame)
			}
			return fmt.Sprint(r.Index), nil
		},
	})
	s.must(err)
	s.stored, err = json.Marshal(last)
	s.must(err)
	s.seen += len(list)
	return s
}

const everyTrigger = "recording(before = 0, repeat = True)\n"

func TestResumingAnywhereTriggersAsTheModelDoes(t *testing.T) {
	testenv.Long(t)
	g, total := generator{rand.New(rand.NewPCG(6, 1))}, 0
	for range 300 {
		pattern := g.spec(1 + g.IntN(4))
		list, events := g.trace()
		var want []int
		model := pattern.start()
		for i, e := range events {
			list[i].Time = epoch + e.now
			if model.feed(e) {
				want, model = append(want, i+1), pattern.start()
			}
		}
		total += len(want)
		script := compile(t, runtime.Options{}, everyTrigger+"trigger("+pattern.String()+")")
		whole, parts := newSoak(t, script).run(list...), newSoak(t, script)
		for len(list) > 0 {
			n := min(len(list), g.IntN(12))
			parts.run(list[:n]...)
			list = list[n:]
		}
		if !slices.Equal(parts.triggers, want) || !slices.Equal(parts.result.Progress, whole.result.Progress) {
			t.Fatalf("%s\non %v\n got %v %v\nwant %v %v", pattern, events, parts.triggers, parts.result.Progress, want, whole.result.Progress)
		}
	}
	if total < 1200 {
		t.Errorf("only %d triggers were compared", total)
	}
}

func TestWhatAPauseKeeps(t *testing.T) {
	d, a, n := data(1, 1, 7), ack(1, 1), nak(1, 1)
	for _, c := range []struct {
		trigger       string
		before, after frames
		want, note    string
	}{
		{"sequence(D, step(A, within = 10))", frames{at(0, d)}, frames{at(10, a)}, "[2]", ""},
		{"sequence(D, step(A, within = 10))", frames{at(0, d)}, frames{at(11, a)}, "[]", ""},
		{"sequence(D, step(A, within = 10))", frames{at(50, d)}, frames{at(0, a)}, "[]", "older than the state"},
		{"counter(A, 2)", frames{at(50, a)}, frames{at(0, a)}, "[2]", ""},
		{"counter(A, 2, restart = N)", frames{at(0, a)}, frames{at(1, a), at(2, a)}, "[2]", ""},
		{"counter(A, 2, restart = N)", frames{at(0, a)}, frames{at(1, n), at(2, a)}, "[]", ""},
		{"rule('r').never(counter(A, 2, restart = N))", frames{at(0, a)}, frames{at(1, a), at(2, a)}, "[3]", "1 attempt, because a restart"},
		{"sequence(D, step(A, unless = N))", frames{at(0, d)}, frames{at(1, a)}, "[2]", ""},
		{"sequence(D, step(A, unless = counter(N, 2)))", frames{at(0, d), at(1, n)}, frames{at(2, n), at(3, a)}, "[]", ""},
		{"rule('r').never(sequence(D, step(A, unless = N)))", frames{at(0, d)}, frames{at(1, a)}, "[]", "1 attempt, because a restart or an unless"},
		{"sequence(D, step(A, unless = N), N)", frames{at(0, d), at(1, a)}, frames{at(2, n)}, "[3]", ""},
		{"rule('r').expect(D, A, within = 10)", frames{at(0, d)}, frames{at(5, n), at(50, n)}, "[]", "1 open obligation"},
		{"rule('r').expect(counter(D, 2), A, within = 10)", frames{at(0, d)}, frames{at(5, d), at(50, n)}, "[3]", ""},
		{"counter(A, 2, per = 'frame.number')", frames{at(0, a)}, frames{at(1, a)}, "[]", "mean something else"},
		{"counter(D, 2, per = 'address.host')", frames{at(0, d)}, frames{at(1, d)}, "[2]", ""},
		{"counter(D, 2, per = ['address.host', 'toy.qp'])", frames{at(0, d)}, frames{at(1, data(2, 1, 7)), at(2, d)}, "[3]", ""},
		{"counter(D, 2, per = ['toy.qp', 'payload.data', 'address.host'])", frames{at(0, d)}, frames{at(1, data(2, 1, 7)), at(2, d)}, "[3]", ""},
	} {
		t.Run(c.trigger, func(t *testing.T) {
			const names = "D, A, N = 'wire.kind == DATA', 'wire.kind == ACK', 'wire.kind == NAK'\n"
			s := newSoak(t, compile(t, runtime.Options{}, everyTrigger+names+"trigger("+c.trigger+")")).run(c.before...).run(c.after...)
			equal(t, fmt.Sprint(s.triggers), c.want)
			contains(t, strings.Join(s.result.Notes, "\n"), c.note)
		})
	}
}

func TestATriggerSaysThatItSpansARestart(t *testing.T) {
	a := ack(1, 1)
	for _, c := range []struct {
		trigger string
		after   frames
		want    string
	}{
		{"counter(A, 3)", frames{at(6, a), at(7, a), at(8, a), at(9, a)}, "[true false]"},
		{"counter(A, 3, within = 10)", frames{at(12, a), at(13, a)}, "[true]"},
		{"counter(A, 3, within = 10)", frames{at(14, a), at(16, a), at(17, a)}, "[false]"},
		{"all_of(A, N)", frames{at(6, nak(1, 1))}, "[true]"},
		{"any_of(counter(A, 3), N)", frames{at(6, nak(1, 1))}, "[false]"},
		{"sequence(A, N)", frames{at(6, nak(1, 1))}, "[true]"},
		{"sequence(A, N)", frames{at(6, a), at(7, nak(1, 1))}, "[false]"},
	} {
		script := compile(t, runtime.Options{}, everyTrigger+"A, N = 'wire.kind == ACK', 'wire.kind == NAK'\ntrigger("+c.trigger+")")
		var spans []bool
		for _, info := range newSoak(t, script).run(at(0, a), at(5, a)).run(c.after...).result.Recordings {
			spans = append(spans, strings.Contains(info.Trigger, "begun before the recorder was restarted"))
		}
		equal(t, c.trigger+fmt.Sprint(spans), c.trigger+c.want)
	}
}

func TestARecorderLogsOnlyWhereItIsTold(t *testing.T) {
	var unasked, asked strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&unasked) // where slog's default logger writes
	s := newSoak(t, compile(t, runtime.Options{}, everyTrigger+"trigger('toy')")).run(at(0, ack(1, 1))).run(at(1, ack(1, 1)))
	s.log = slog.New(slog.NewTextHandler(&asked, nil))
	s.run(at(2, ack(1, 1)))
	equal(t, unasked.String(), "")
	contains(t, asked.String(), "msg=resumed category=state", "msg=triggered category=record", "msg=saved")
}

func TestFindingsNameNoFrameOfAnEarlierRun(t *testing.T) {
	script := compile(t, runtime.Options{}, everyTrigger+"trigger(rule('r').never(counter('wire.kind == ACK', 3)))")
	s := newSoak(t, script).run(at(0, other()), at(1, other()), at(2, ack(1, 1))).run(at(3, ack(1, 1)), at(4, ack(1, 1)))
	equal(t, fmt.Sprint(s.result.Findings[0].Frame, s.result.Findings[0].Related), "2 [1]")
}

func TestAnUnsavedTriggerKeepsItsCounts(t *testing.T) {
	s := newSoak(t, compile(t, runtime.Options{}, everyTrigger+"trigger(counter('toy', 3))")).run(at(0, ack(1, 1)), at(1, ack(1, 1)))
	_, err := s.script.Record(t.Context(), hw.Frames(frames{at(2, ack(1, 1))}), runtime.RecordOptions{
		Resume: s.state(), Checkpoint: func(state runtime.RecordState) { s.stored, _ = json.Marshal(state) },
		Save: func(*runtime.Recording) (string, error) { return "", errors.New("no room") },
	})
	contains(t, fmt.Sprint(err), "no room")
	equal(t, fmt.Sprint(s.run(at(3, ack(1, 1))).triggers), "[3]")
	contains(t, strings.Join(s.result.Notes, "\n"), "2023-11-14T22:13:20.000000002Z", "that recording is lost")
}

func TestMangledPatternsNeverPanic(t *testing.T) {
	testenv.Long(t)
	g, refused := generator{rand.New(rand.NewPCG(6, 2))}, 0
	for range 100 {
		list, _ := g.trace()
		s := newSoak(t, compile(t, runtime.Options{MaxKeys: 3}, everyTrigger+"trigger("+g.compound("sequence", 3, 3).String()+")")).run(list...)
		whole := s.stored
		for range 10 {
			s.stored = whole
			state := s.state()
			state.Patterns[0][g.IntN(len(state.Patterns[0]))] = byte(g.IntN(4) * g.IntN(80))
			s.stored, _ = json.Marshal(state)
			if s.script.CheckState(state) != nil {
				refused++
			} else {
				s.run(list...)
			}
		}
	}
	if refused < 100 {
		t.Errorf("only %d were refused", refused)
	}
}

func TestAnEndlessRunListsItsLatestRecordings(t *testing.T) {
	result := newSoak(t, compile(t, runtime.Options{}, everyTrigger+"trigger('toy')")).run(numbered(1500)...).result
	equal(t, fmt.Sprint(result.Saved, result.FramesStored, len(result.Recordings), *result.TriggerFrame, " ", result.Files[0]), "1500 1500 1000 1 501")
}

func TestManyKeysResumeQuickly(t *testing.T) {
	var list frames
	for i := range 200_000 {
		list = append(list, at(0, ack(i>>16, i)))
	}
	s := newSoak(t, compile(t, runtime.Options{}, everyTrigger+"trigger(counter('toy', 2, per = ['toy.qp', 'toy.psn']))")).run(list...)
	began := time.Now()
	equal(t, fmt.Sprint(s.run(at(1, ack(9, 9)), list[123_456]).triggers), "[200002]")
	if took := time.Since(began); took > 4*time.Second { // it takes a tenth of a second, unless it is quadratic
		t.Errorf("resuming took %s", took)
	}
}
