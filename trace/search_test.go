package trace_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/trace"
)

var browse = trace.Options{Browse: true}

func condition(read *trace.Trace, text string) *lang.Condition {
	return must(read.Program().Condition(lang.Plain("filter", text)))
}

// oneByOne restores every event whole, and asks the condition.
func oneByOne(t *testing.T, read *trace.Trace, level string, chosen func(*lang.Packet) bool) (ordinals []int) {
	t.Helper()
	ordinal := 0
	for p, err := range read.Range(level, 0, math.MaxInt) {
		if err != nil {
			t.Fatal(err)
		}
		if chosen(p) {
			ordinals = append(ordinals, ordinal)
		}
		ordinal++
	}
	if ordinal != read.Count(level) {
		t.Fatalf("%d %ss came, but the count is %d", ordinal, level, read.Count(level))
	}
	return ordinals
}

func meets(c *lang.Condition) func(*lang.Packet) bool {
	matcher := c.Matcher()
	return func(p *lang.Packet) bool { return matcher.Eval(p) == lang.True }
}

func searched(t *testing.T, read *trace.Trace, q trace.Query) *trace.Matches {
	t.Helper()
	m := must(read.Matches(q))
	if err := m.Search(t.Context(), read); err != nil {
		t.Fatal(err)
	}
	return m
}

// Each needs other parts of an event: none, the wire, the frame, the trackers' numbers, their bytes, or several.
var conditions = map[string][]string{
	"packet": {
		"bth.opcode == RC_ACKNOWLEDGE", "!aeth", "mad", "bth.psn % 3 == 1", "reth.va > 0 || aeth.msn % 2 == 0", `payload contains "a"`,
		"frame.number % 5 == 0", "frame.delta > 10us", "frame.length > 100", "frame.malformed || frame.truncated", "frame.data[3] > 1",
		"frame.captured > 90", "bth.dest_qp % 2 == 0 && frame.length > 70", "icrc.value % 2 == 0", "!icrc.ok", "len(payload) > 20", "udp.length > 60 || lrh.dlid > 1",
		"has(frame.comment)", "rc.gap > 0 || origin", "conn.direction == 1", "rc.ack_latency > 20us", "rc.expected_psn == bth.psn",
		"cm.first_frame > 1",
		"conn.id == 1", "conn.id % 2 == 0 && bth.psn % 2 == 0", "!conn", "mad.tid % 2 == 0",
	},
	"message":     {"msg", "msg.length > 64", "msg.data[0] == 0", "frame.number % 2 == 0", "conn.id == 1", "srp", "frame.captured > 90", "frame.time > 1ms"},
	"transaction": {"txn.status == 0", "mad.attr_id % 2 == 1", "frame.length > 0 && txn.route contains \"1\""},
}

func TestASearchFindsWhatEachEventShows(t *testing.T) {
	root := testenv.Captures(t)
	paths := slices.Concat(must(filepath.Glob(filepath.Join(root, "*/*.pcap*"))), must(filepath.Glob(filepath.Join(root, "*/*/*.pcap*"))))
	paths = slices.DeleteFunc(paths, func(path string) bool { return must(os.Stat(path)).Size() > 1<<20 })
	found := map[string]int{}
	for i, path := range paths {
		if i%4 != 0 && os.Getenv("IBSCRIPT_ALL_CAPTURES") == "" || testing.Short() && i%48 != 0 {
			continue
		}
		read, ok := tryToIndex(t, path)
		if !ok {
			continue
		}
		for level, texts := range conditions {
			for _, text := range texts {
				q := trace.Query{Level: level, Filter: condition(read, text)}
				got, want := slices.Collect(searched(t, read, q).All()), oneByOne(t, read, level, meets(q.Filter))
				if !slices.Equal(got, want) {
					t.Errorf("%s: %d %ss meet %s, want %d", path, len(got), level, text, len(want))
				}
				found[level] += len(want)
			}
		}
	}
	if !testing.Short() && min(found["packet"], found["message"], found["transaction"]) == 0 {
		t.Errorf("a level had no match to compare: %v", found)
	}
}

func TestMatchesHaveRanksAndCanBeFound(t *testing.T) {
	read := indexed(t, open(t, busy(t, 10_000)), browse)
	for _, text := range []string{"frame.number % 7 == 0", "frame.number in {1, 4096, 4097, 10000}", "bth", "mad.tid == 12345"} {
		q := trace.Query{Filter: condition(read, text)}
		m, want := searched(t, read, q), oneByOne(t, read, "packet", meets(q.Filter))
		if m.Len() != len(want) || m.Searched() != 10_000 || m.Select(-1) != -1 || m.Select(len(want)) != -1 {
			t.Fatalf("%s: %d matches in %d, want %d", text, m.Len(), m.Searched(), len(want))
		}
		for n, ordinal := range want {
			if m.Select(n) != ordinal {
				t.Fatalf("%s: match %d is %d, want %d", text, n, m.Select(n), ordinal)
			}
		}
		padded := slices.Concat([]int{-1}, want, []int{-1})
		for _, from := range []int{-1, 0, 1, 63, 64, 4095, 4096, 4097, 8191, 9999, 10_000, 20_000} {
			rank, has := slices.BinarySearch(want, from)
			next, previous := padded[rank+1], padded[rank]
			if has {
				previous = from
			}
			got := fmt.Sprint(m.Rank(from), m.Has(from), must(read.Find(t.Context(), q, from, false)), must(read.Find(t.Context(), q, from, true)))
			if want := fmt.Sprint(rank, has, next, previous); got != want {
				t.Errorf("%s: rank, has, next and previous of %d are %s, want %s", text, from, got, want)
			}
		}
	}
}

func TestASearchKeepsToAConversationAndToItsFrames(t *testing.T) {
	read := indexed(t, open(t, busy(t, 10_000)), browse)
	c := must(read.Conversation(5000))
	var want []int
	for _, frame := range must(read.After(c, 3999, math.MaxInt)) {
		if frame <= 9000 {
			want = append(want, frame-1)
		}
	}
	got := slices.Collect(searched(t, read, trace.Query{Conversation: &c, First: 4000, Last: 9000}).All())
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("%d packets, want %d", len(got), len(want))
	}
}

func TestACancelledSearchGoesOnLater(t *testing.T) {
	read := indexed(t, open(t, busy(t, 10_000)), browse)
	m := must(read.Matches(trace.Query{Filter: condition(read, "frame.number % 10 == 0")}))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := m.Search(ctx, read); !errors.Is(err, context.Canceled) || m.Searched() != 0 {
		t.Fatalf("%v after %d events", err, m.Searched())
	}
	if err := m.Search(t.Context(), read); err != nil || m.Len() != 1000 {
		t.Errorf("%v, with %d matches", err, m.Len())
	}
}

func TestASearchRefusesTheFieldsOfAnotherLevel(t *testing.T) {
	read := indexed(t, open(t, "testdata/demo.pcap"), browse)
	if _, err := read.Matches(trace.Query{Filter: condition(read, "msg.length > 1")}); err == nil {
		t.Error("packets were searched for a message's field")
	}
}

func TestASearchNoticesAChangedCapture(t *testing.T) {
	path := busy(t, 5000)
	read := indexed(t, open(t, path), browse)
	data := must(os.ReadFile(path))
	data[len(data)-12]++
	if err := os.WriteFile(path, append(data, 0), 0o600); err != nil {
		t.Fatal(err)
	}
	err := must(read.Matches(trace.Query{Filter: condition(read, "bth.psn == 1")})).Search(t.Context(), read)
	if !errors.Is(err, trace.ErrChanged) {
		t.Errorf("got %v", err)
	}
}

func TestAScanGathersItsPartsInOrder(t *testing.T) {
	read := indexed(t, open(t, busy(t, 20_000)), browse)
	line := must(read.Program().Template(lang.Plain("line", "{frame.number} {frame.time} {frame.delta} {bth.psn} {conn.id}")))
	q := trace.Query{Filter: condition(read, "!aeth"), Uses: []lang.Usage{line.Usage()}, First: 100, Last: 19_000}
	var got, want []string
	err := trace.Scan(t.Context(), read, q, func() func(*[]string, *lang.Packet) {
		f := line.Formatter()
		return func(part *[]string, p *lang.Packet) { *part = append(*part, f.String(p)) }
	}, func(part *[]string) error {
		got = append(got, *part...)
		return nil
	})
	f, chosen := line.Formatter(), meets(q.Filter)
	for p, err := range read.Events("packet", q.First, q.Last) {
		succeed(t, err)
		if chosen(p) {
			want = append(want, f.String(p))
		}
	}
	if err != nil || len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("%v, with %d lines of %d", err, len(got), len(want))
	}
}

func TestEventsAboveThePacketHaveOrdinals(t *testing.T) {
	testenv.Long(t)
	read := indexed(t, open(t, busy(t, 30_000)), browse)
	var ends []int
	for p, err := range read.Events("message", 0, math.MaxInt) {
		succeed(t, err)
		ends = append(ends, p.Frame.Number)
	}
	if len(ends) < 10 || len(ends) != read.Count("message") {
		t.Fatalf("%d messages, counted as %d", len(ends), read.Count("message"))
	}
	for frame := 0; frame < 31_000; frame += 997 {
		want := slices.IndexFunc(append(ends, math.MaxInt), func(end int) bool { return end >= frame })
		if got := must(read.Ordinal("message", frame)); got != want {
			t.Fatalf("the message at frame %d is %d, want %d", frame, got, want)
		}
		p, err := read.Event("message", want)
		if (err == nil) != (want < len(ends)) || err == nil && p.Frame.Number != ends[want] {
			t.Fatalf("message %d: %v", want, err)
		}
	}
}
