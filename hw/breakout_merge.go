package hw

import (
	"errors"
	"math"
	"time"

	"github.com/ibscript/ibscript/hw/internal/ftdi"
	"github.com/ibscript/ibscript/hw/internal/report"
)

// pipeHold is how long frames may take to get here when their source does not say how far it has come.
const pipeHold = 100 * time.Millisecond

// pinSource is the inputs of an ftdi.Board.
type pinSource interface {
	Changes(until int64, spare []ftdi.Change) (changes []ftdi.Change, horizon int64)
	Err() error
}

// pinMerger puts the changes of the inputs among a live capture's frames. It holds
// each result of the capture back until the changes before it have been delivered.
type pinMerger struct {
	frames Source
	pins   pinSource

	changes   []ftdi.Change
	delivered int
	horizon   int64 // every change before it has been taken

	holding  bool
	held     Frame
	heldErr  error
	heldTime int64
	caughtUp bool // the changes up to heldTime have been taken

	failedAt time.Time
}

func (m *pinMerger) Next(f *Frame) error {
	if !m.holding {
		m.hold()
	}
	if m.delivered == len(m.changes) && !m.caughtUp && m.heldTime > m.horizon {
		m.changes, m.horizon = m.pins.Changes(m.heldTime, m.changes)
		m.delivered, m.caughtUp = 0, true
	}
	if m.delivered < len(m.changes) && m.changes[m.delivered].Time <= m.heldTime {
		c := m.changes[m.delivered]
		m.delivered++
		*f = reportFrame(c.Time, report.Pins(c.Lines, c.Changed))
		f.Lost = c.Lost
		return nil
	}
	*f, m.holding = m.held, m.ended()
	return m.heldErr
}

func (m *pinMerger) ended() bool { return m.heldErr != nil && !errors.Is(m.heldErr, ErrIdle) }

func (m *pinMerger) hold() {
	m.holding, m.caughtUp = true, false
	// The frames from before a failure of the module are still on their way.
	if m.failedAt.IsZero() && m.pins.Err() != nil {
		m.failedAt = time.Now()
	}
	if m.failedAt.IsZero() || time.Since(m.failedAt) < pipeHold {
		m.heldErr = m.frames.Next(&m.held)
	} else {
		m.heldErr = m.pins.Err()
	}
	switch {
	case m.ended() && m.pins.Err() != nil:
		m.heldTime, m.heldErr = math.MaxInt64, m.pins.Err()
	case m.ended():
		m.heldTime = time.Now().UnixNano()
	case m.heldErr != nil && m.held.Time == 0:
		m.heldTime = time.Now().Add(-pipeHold).UnixNano()
	default:
		m.heldTime = m.held.Time
	}
}
