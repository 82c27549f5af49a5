package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime"
)

// A comparison keeps an outline of each event: a hash of all that must be equal, its
// position, and its names. Conversations are paired by those hashes, and the lanes of each pair are aligned.
// Only the events of the earliest differences are looked up again, to tell which fields differ.

// IndexOptions returns the least that an index must keep for a comparison with these options.
func (o CompareOptions) IndexOptions(engine *runtime.Engine) Options {
	options := Options{Levels: []string{"packet"}, NoFindings: true, fleeting: true}
	if o.Level != "" && o.Level != "packet" {
		options.Levels = append(options.Levels, o.Level)
		return options
	}
	likeness := engine.Likeness()
	options.outlining = &outlining{likeness, slices.Clone(o.Ignore)}
	if likeness.Carrier != "" {
		options.Decoded = []string{likeness.Carrier}
	}
	return options
}

// comparer is one call of Compare.
type comparer struct {
	options CompareOptions
	digests [2]*digest
	result  *Comparison
	// reasons has, by old ordinal, the differences that a second look at two events would not show.
	reasons map[int32]reason
	passes  [2]*pass // the latest
	known   map[bindingKey]bool
	misled  bool // one trace's announcements are stale, so its trackers may have paired the wrong ends
}

type reason struct {
	spot
	passes [2]*pass
}

// Compare says how two runs of the same work differ, apart from what the engine's [runtime.Likeness] calls chance.
// The engine must have made both traces, with the same decoders.
func Compare(ctx context.Context, engine *runtime.Engine, older, newer *Trace, options CompareOptions) (*Comparison, error) {
	if err := options.Check(engine); err != nil {
		return nil, err
	}
	options.Level, options.MaxDifferences = cmp.Or(options.Level, older.levels[0].Name), cmp.Or(max(options.MaxDifferences, 0), 100)
	c := &comparer{options: options}
	c.begin([2]int{older.Count(options.Level), newer.Count(options.Level)})
	for i, t := range [2]*Trace{older, newer} {
		if max(t.Len(), t.Count(options.Level)) > math.MaxInt32 {
			return nil, fmt.Errorf("cannot compare a trace of more than %d events; cut it into parts", math.MaxInt32)
		}
		rules, err := t.rulesFor(engine, options.Ignore)
		if err != nil {
			return nil, err
		}
		c.digests[i] = &digest{trace: t, rules: rules, store: newStore()}
		c.digests[i].store.plain = true // most of an outline is a hash
		defer c.digests[i].store.close()
	}
	if c.result.Events == [2]int{} && older.Len()+newer.Len() > 0 {
		return nil, fmt.Errorf("neither trace has any %s to compare; choose another level", options.Level)
	}
	carrier := c.digests[0].rules.Carrier
	if options.Level == older.levels[0].Name && older.Count(carrier) > 0 && newer.Count(carrier) > 0 && !c.digests[0].rules.leavesOut(c.digests[0].rules.Payload) {
		if err := c.run(ctx, carrier, pass{contents: true}); err != nil {
			return nil, err
		}
	}
	if err := c.run(ctx, options.Level, pass{}); err != nil {
		return nil, err
	}
	c.conclude()
	return c.reconsider(ctx)
}

// inStep reports whether the events of two traces may stand in the same order, by how many of their stretches are equal.
func inStep(older, newer *digest) bool {
	const few = 64
	if older.events != newer.events {
		return false
	}
	unequal := 0
	for i, sum := range older.stretches {
		unequal += oneIf(sum != newer.stretches[i])
	}
	return unequal <= max(few, len(older.stretches)/2)
}

// reconsider compares two traces that are in step again, frame by frame, and takes that result if it is no longer.
// One wrong field can mislead the trackers about a whole connection, and this way needs them for the old trace only.
func (c *comparer) reconsider(ctx context.Context) (*Comparison, error) {
	r, older := c.result, c.digests[0].trace
	if r.Alike || r.Level != older.levels[0].Name || !inStep(c.digests[0], c.digests[1]) {
		return r, nil
	}
	if r.Changed == 1 && r.Missing+r.Extra == 0 && r.First.Frames[0] == r.First.Frames[1] && !c.byTrackers(*r.First) {
		return r, nil // no result could be shorter
	}
	second, seats := &comparer{options: c.options}, new([]seat)
	second.begin(r.Events)
	for side, d := range c.digests {
		second.digests[side] = &digest{trace: d.trace, rules: d.rules, store: d.store, seats: seats}
	}
	if err := second.run(ctx, r.Level, pass{inStep: true}); err != nil {
		return nil, err
	}
	second.conclude()
	// It cannot see a name that is wrong in its only use, so it may overrule only what the trackers alone can have caused.
	stands := func(d Difference) bool { return !c.byTrackers(d) }
	mispaired := second.misled && r.Missing+r.Extra > 0
	if second.result.Alike && !mispaired && slices.ContainsFunc(r.Differences, stands) {
		return r, nil
	}
	margin := oneIf(r.First.Level != r.Level) // a decoder's field says more than the payload that holds it
	if s := second.result; s.Changed+s.Missing+s.Extra+margin <= r.Changed+r.Missing+r.Extra {
		return s, nil
	}
	return r, nil
}

// byTrackers reports whether a difference may come from how the trackers read the frames, and not from their bytes.
func (c *comparer) byTrackers(d Difference) bool {
	older := c.digests[0]
	return d.Level != c.result.Level || d.Kind == Changed && (len(d.Fields) == 0 || d.Field == older.rules.Payload && older.carried != nil)
}

func (c *comparer) begin(events [2]int) {
	c.result = &Comparison{Level: c.options.Level, Events: events, Differences: []Difference{}, Notes: []string{}}
	if c.options.Partners {
		c.reasons, c.result.Unlike, c.result.fieldsOf = map[int32]reason{}, make([]bool, events[0]), c.fieldsOf
	}
}

// run compares the events of one level, and adds to the result.
func (c *comparer) run(ctx context.Context, level string, how pass) error {
	var passes [2]*pass
	contents := how.contents
	for i, d := range c.digests {
		events, err := d.trace.eventsOf(level)
		if err != nil {
			return err
		}
		if contents {
			d.carried = make([]uint64, d.trace.Len()/64+1)
		}
		passes[i] = &pass{events.level, contents, how.inStep}
		if err := d.read(ctx, passes[i]); err != nil {
			return err
		}
	}
	c.passes = passes
	a, err := c.align(ctx)
	if err != nil {
		return err
	}
	c.known = a.bindings.known
	for _, d := range c.digests {
		d.dialogues = nil
	}
	r := c.result
	r.Changed += a.changed
	if !contents { // the packets show what is missing
		r.Missing, r.Extra, r.Partners = a.missing, a.extra, a.partners
	}
	if a.staleSeals > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("in %s a CRC is wrong on one side but has the same value on both, as after rewriting; that is not counted", event.Plural(a.staleSeals, level)))
	}
	if a.staleAnnouncements > 0 {
		c.misled = true
		r.Notes = append(r.Notes, fmt.Sprintf("both traces announce %s that only one then uses, as after rewriting; that is not counted", event.Plural(a.staleAnnouncements, "number")))
	}
	for i := range a.spots {
		if contents && a.spots[i].kind != Changed {
			continue
		}
		d, err := c.describe(passes, &a.spots[i], c.known)
		if err != nil {
			return err
		}
		r.Differences = append(r.Differences, d)
	}
	return nil
}

func (c *comparer) align(ctx context.Context) (*aligner, error) {
	older, newer := c.digests[0], c.digests[1]
	if c.passes[0].inStep {
		for i, one := range older.dialogues {
			one.partner, newer.dialogues[i].partner = newer.dialogues[i], one
		}
	} else {
		pairDialogues(older.dialogues, newer.dialogues)
	}
	a := &aligner{positionMask: older.rules.positionMask, bindings: newBindings(older.rules), limit: c.options.MaxDifferences, until: math.MaxInt32}
	a.startKind = older.rules.fulfilledBy(older.rules.Position)
	for side, d := range c.digests {
		a.cursors[side].digest = d
		if c.options.Partners {
			a.onChanged = c.markUnlike
			a.partners[side] = slices.Repeat([]int32{-1}, int(d.events))
		}
	}
	for side, d := range c.digests {
		for _, one := range d.dialogues {
			switch {
			case ctx.Err() != nil:
				return nil, ctx.Err()
			case one.partner == nil:
				s := spot{kind: [2]DifferenceKind{Missing, Extra}[side], ordinals: [2]int32{-1, -1}, count: one.count, whole: one}
				s.ordinals[side], s.content = one.first, cmp.Or(one.lanes[:]...).opening
				a.note(s)
			case side == 0:
				a.compare(one, one.partner)
			}
		}
	}
	a.staleAnnouncements = a.bindings.conclude(a.note)
	a.marry()
	return a, errors.Join(a.cursors[0].err, a.cursors[1].err)
}

// markUnlike takes a difference in a carried event as one of its first packet.
func (c *comparer) markUnlike(s spot) {
	ordinal, contents := s.ordinals[0], c.passes[0].contents
	if contents {
		ordinal = c.digests[0].starts[ordinal] - 1
	}
	c.result.Unlike[ordinal] = true
	if contents || s.moved || s.married || s.stray != nil {
		c.reasons[ordinal] = reason{s, c.passes}
	}
}

func (c *comparer) fieldsOf(ordinal int) ([]FieldChange, error) {
	r, found := c.reasons[int32(ordinal)]
	if !found {
		r = reason{spot{kind: Changed, ordinals: [2]int32{int32(ordinal), c.result.Partners[0][ordinal]}}, c.passes}
	}
	d, err := c.describe(r.passes, &r.spot, c.known)
	return d.Fields, err
}

func (c *comparer) conclude() {
	r := c.result
	place := func(d Difference) int {
		switch d.Kind {
		case Missing:
			return d.Frames[0]
		case Extra:
			return d.Frames[1]
		}
		return min(d.Frames[0], d.Frames[1])
	}
	own := func(d Difference) int { return oneIf(d.Level != r.Level) }
	slices.SortStableFunc(r.Differences, func(a, b Difference) int { return cmp.Or(place(a)-place(b), own(a)-own(b)) })
	r.Differences = slices.CompactFunc(r.Differences, func(a, b Difference) bool {
		twice := a.Kind == Changed && b.Kind == Changed && a.Frames == b.Frames && a.Count == 1 && b.Count == 1
		r.Changed -= oneIf(twice)
		return twice
	})
	r.Differences = r.Differences[:min(len(r.Differences), c.options.MaxDifferences)]
	cut := Difference{Kind: Cut, Field: wholeFrame, Level: r.Level, Ordinals: [2]int{-1, -1}}
	for side, d := range c.digests {
		cut.Frames[side] = d.trace.Len()
		if summary := d.trace.summary; !summary.Complete {
			cut.Count++
			r.Notes = append(r.Notes, fmt.Sprintf("the %s trace is not whole: %s", [2]string{"old", "new"}[side], summary.Problem))
		}
	}
	if cut.Count > 0 {
		r.Differences = append(r.Differences, cut)
	}
	r.Alike = len(r.Differences) == 0
	if !r.Alike {
		r.First = &r.Differences[0]
	}
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
