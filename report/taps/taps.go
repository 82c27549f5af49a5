// Package taps compares captures of one run that were taken at several places.
//
// [Compare] says which packets were lost, changed, duplicated or reordered between which two taps, how long each
// stretch took, and how the clocks differ. [Report.Write] merges the captures on one clock.
//
// The captures are streamed, so memory does not grow with their length:
//
//  1. A survey of each capture lists its flows, and samples its packets by a hash that every tap agrees on.
//  2. The packets that two samples share give the clocks, and the order in which each sender passes the taps.
//  3. All captures are merged through a window, in which the sightings of one packet are joined into a journey.
//  4. Where a journey lacks a tap, the traffic that follows shows whether the packet was lost or the tap missed it.
//
// The faults of step 4 are evidence of direction too. If they overturn an order, steps 3 and 4 are done once more.
package taps

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/runtime"
)

// MaxTaps is the most captures that can be compared.
const MaxTaps = 16

// DefaultMaxPackets is how many packets of each kind a report lists, unless told otherwise.
const DefaultMaxPackets = 20000

// ErrNothingShared is in the error for a capture that has no packet in common with the others.
var ErrNothingShared = errors.New("no packet in common")

// Capture is what one tap recorded.
type Capture struct {
	// Name is what the report calls it.
	Name string
	// Open is called for each of several readings, which must give the same frames.
	Open func() (hw.Capture, error)
}

// File returns the capture in a file.
func File(path string) Capture {
	return Capture{Name: path, Open: func() (hw.Capture, error) { return hw.Open(path) }}
}

// Options adjust [Compare].
type Options struct {
	// MaxPackets is how many packets of each kind are listed; all are counted. Zero means [DefaultMaxPackets].
	MaxPackets int
}

// comparison is what is known before the packets are matched.
type comparison struct {
	fields  *fields
	taps    []*tap
	routes  []*route
	flows   []flowKey
	flowOf  map[uint64]uint32 // by the key's hash
	routeOf []*route          // by flow
	// common is how many bytes after the BTH every tap kept of every packet that has so many.
	common int
	links  []*link // of each pair of taps
	tree   []*link // those that place the clocks, each from a tap that is placed already
	// tolerance is how far a packet's delay commonly lies from that of the one before.
	tolerance  int64
	maxPackets int
}

// Compare follows each packet through two or more captures of one run.
// A capture that breaks off is read up to there, and its [Tap.Problem] says so.
func Compare(ctx context.Context, engine *runtime.Engine, captures []Capture, options Options) (*Report, error) {
	if len(captures) < 2 || len(captures) > MaxTaps {
		return nil, fmt.Errorf("give from 2 to %d captures, not %d", MaxTaps, len(captures))
	}
	fields, err := compileFields(handle.Of(engine.Program()))
	if err != nil {
		return nil, err
	}
	c := &comparison{fields: fields, maxPackets: cmp.Or(options.MaxPackets, DefaultMaxPackets)}
	for i, capture := range captures {
		c.taps = append(c.taps, &tap{Capture: capture, number: i})
	}
	if err := c.survey(ctx); err != nil {
		return nil, err
	}
	c.orderTaps(nil)
	j, err := c.follow(ctx)
	if err != nil {
		return nil, err
	}
	widened := c.addDeadEnds(j)
	if turned := c.orderTaps(j); turned || widened {
		j, err = c.follow(ctx)
		if err != nil {
			return nil, err
		}
	}
	return j.report(), nil
}

// follow takes every packet along its route, as the order of the taps now stands.
func (c *comparison) follow(ctx context.Context) (*judge, error) {
	c.setClocks()
	w := newWindow(c)
	j := newJudge(c, w)
	if err := w.run(ctx, j.take); err != nil {
		return nil, err
	}
	j.finish()
	return j, j.nameChanges(ctx)
}
