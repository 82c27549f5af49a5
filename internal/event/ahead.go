package event

import (
	"io"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
)

// forker is a source that can be read twice. Fork returns a second source of the frames to come, or nil.
type forker interface{ Fork() hw.Source }

// WantFinal asks that trackers give these headers the values that they would otherwise revise later.
// A tracker can do that by reading ahead, if the source is a file or is in memory. Call it before Run.
func (p *Pump) WantFinal(headers dec.HeaderSet) { p.final.AddAll(headers) }

// ReadAhead starts a tracker on a second reading of the source, with no listeners, and returns what hands
// it one more frame. That reports false at the end of the trace, or once the run is interrupted.
// It is nil if nobody wants the tracker's first header to be final, or if the source cannot be read twice.
// Call it from a tracker's Start.
func (f *Feed) ReadAhead(t Tracker) (step func() bool, err error) {
	p := f.pump
	header := f.Program.Header(t.Supplies[0])
	file, forks := p.Source.(forker)
	if !forks || !p.final.Has(header) {
		return nil, nil
	}
	fork := file.Fork()
	if fork == nil {
		return nil, nil
	}
	if closer, ok := fork.(io.Closer); ok {
		p.forks = append(p.forks, closer)
	}
	needs := dec.HeaderSet{}
	needs.Add(header)
	needs.AddAll(p.declaredReads)
	ahead := &Pump{Bus: NewBus(f.Program), Source: p.Source, Provenance: p.Provenance, declarations: p.declarations, trackers: []Tracker{t}, isAhead: true}
	for _, other := range p.trackers {
		if other.Sieve != nil { // both readings must pass over the same frames
			ahead.trackers = append(ahead.trackers, other)
		}
	}
	ahead.Bus.Need(nil, needs)
	err = ahead.prepare()
	p.forks = append(p.forks, ahead.forks...)
	return func() bool {
		if p.interrupted.Load() || fork.Next(&ahead.frame) != nil {
			return false
		}
		ahead.handle()
		return true
	}, err
}

func (p *Pump) closeForks() {
	for _, fork := range p.forks {
		_ = fork.Close() // nothing was written
	}
}
