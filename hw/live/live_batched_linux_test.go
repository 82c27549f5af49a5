package live_test

import (
	"errors"
	"io"
	"testing"

	"github.com/ibscript/ibscript/hw/live"
	"github.com/ibscript/ibscript/internal/testenv"
)

var batched = live.Options{BufferSize: 16 << 20, Batched: true}

func onBothRings(t *testing.T, test func(*testing.T, live.Options)) {
	t.Run("immediate", func(t *testing.T) { test(t, live.Options{BufferSize: batched.BufferSize}) })
	t.Run("batched", func(t *testing.T) { test(t, batched) })
}

func TestTheEndWaitsForWithheldFrames(t *testing.T) {
	lab := testenv.Lab(t, 1)
	l := listen(t, lab.Near, batched, "port0")
	testenv.Sender(t, lab.Far, "wire0")(numbered(1, 60))
	l.stop()
	l.expect(0, numbered(1, 60))
	l.expectEnd()
}

// A busy port's blocks are handed over before that of a quiet one.
func TestAQuietPortIsNotOvertaken(t *testing.T) {
	lab := testenv.Lab(t, 2)
	l := listen(t, lab.Near, batched, "port0", "port1")
	busy, quiet := testenv.Sender(t, lab.Far, "wire0"), testenv.Sender(t, lab.Far, "wire1")
	for round := range 5 {
		quiet(numbered(round, 60))
		for i := range 40 {
			busy(numbered(i, 9000))
		}
		l.expect(1, numbered(round, 60))
		for i := range 40 {
			l.expect(0, numbered(i, 9000))
		}
	}
}

func TestBatchedDropsAreReportedWhereTheyLie(t *testing.T) {
	lab := testenv.Lab(t, 1)
	l := listen(t, lab.Near, batched, "port0")
	send := testenv.Sender(t, lab.Far, "wire0")
	sent, next, gaps := 0, 0, 0
	read := func() error {
		f, err := l.frame()
		if err == nil {
			if missing := numberOf(f) - next; f.Lost != missing {
				t.Fatalf("%d frames are missing before frame %d, whose Lost is %d", missing, numberOf(f), f.Lost)
			}
			next, gaps = numberOf(f)+1, gaps+min(f.Lost, 1)
		}
		return err
	}
	for round := range 60 {
		for range 100 + round {
			send(numbered(sent, 8000+round))
			sent++
		}
		for range 1 + round%23 {
			l.must(read())
		}
	}
	l.stop()
	err := read()
	for err == nil {
		err = read()
	}
	if !errors.Is(err, io.EOF) || gaps < 2 || l.lost != sent-next {
		t.Errorf("%v after %d gaps: the last %d frames are missing, and Lost is %d", err, gaps, sent-next, l.lost)
	}
}
