package layout

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Shape is a tree with a set of supplied extern headers. Packets of one shape
// have the same fields, so that a condition can be simplified once for all of them.
type Shape struct {
	*Tree
	Supplied uint64
	ID       int // small and dense; shapes too rare to remember share 0
	// Prediction is nil, except in the result of [Shape.Predicting].
	Prediction *Prediction
	// Supposed is false, except in the result of [Shape.Supposing].
	Supposed bool

	first     *Shape // the first result of With, and what that added
	firstWith uint64
	general   *Shape
	bare      *Shape // with nothing supplied, unless that is this one
	screen    atomic.Pointer[func(*Packet) bool]
	checks    *checkList // shared by the shapes of a tree
	family    *Family
	wider     []*Shape // this shape with more headers supplied
}

// Limits on what a family remembers.
const (
	MaxShapes      = 4096
	maxSharedNodes = 256
)

// Family makes the shapes of one decoder, so that equal trees share one. Its forks, on other goroutines, share it.
type Family struct {
	headers []*schema.Header
	externs []*schema.Header

	hasChecks, hasScreens atomic.Bool

	mutex  sync.Mutex
	byHash map[uint64][]*Shape
	count  int
}

// NewFamily returns a family with no shapes.
func NewFamily(sch *schema.Schema) *Family {
	f := &Family{headers: sch.Headers, byHash: map[uint64][]*Shape{}}
	for _, h := range sch.Headers {
		if h.Extern {
			f.externs = append(f.externs, h)
		}
	}
	return f
}

// Full reports whether the family should be reset before it makes another shape.
func (f *Family) Full() bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.count >= MaxShapes
}

// Reset forgets every shape. Those still in use stay valid, but share their IDs with new ones.
func (f *Family) Reset() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	clear(f.byHash)
	f.count = 0
}

// Intern returns the shape of t, which the caller may go on to change.
func (f *Family) Intern(t *Tree) *Shape {
	if len(t.Nodes) > maxSharedNodes {
		return &Shape{Tree: t.clone(), checks: &checkList{}, family: f}
	}
	hash := t.hash()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, s := range f.byHash[hash] {
		if s.equal(t) {
			return s
		}
	}
	f.count++
	s := &Shape{Tree: t.clone(), ID: f.count, checks: &checkList{}, family: f}
	f.byHash[hash] = append(f.byHash[hash], s)
	return s
}

// SetScreen gives the goroutines that decode ahead a test, safe for them all, of whether anybody may want a packet of the shape.
// Nil means that nobody wants any.
func (s *Shape) SetScreen(wanted func(*Packet) bool) {
	s.screen.Store(&wanted)
	s.family.hasScreens.Store(true)
}

// Screen returns what SetScreen was given, and whether it was called.
func (s *Shape) Screen() (wanted func(*Packet) bool, set bool) {
	if screen := s.screen.Load(); screen != nil {
		return *screen, true
	}
	return nil, false
}

// HasScreens reports whether any of the family's shapes has a screen.
func (f *Family) HasScreens() bool { return f.hasScreens.Load() }

// With returns the shape that also has the given extern headers.
func (s *Shape) With(supplied uint64) *Shape {
	if s.first != nil && s.firstWith == supplied {
		return s.first
	}
	return s.with(supplied)
}

// Supposing returns a shape that stands for all those that have more of the bytes. So it is open whether a value is known, or the frame cut.
func (s *Shape) Supposing() *Shape {
	return &Shape{Tree: s.Tree, Supplied: s.Supplied, Supposed: true, checks: s.checks, family: s.family}
}

// Bare returns the shape as the decoder gave it, before any header was supplied.
func (s *Shape) Bare() *Shape { return cmp.Or(s.bare, s) }

func (s *Shape) with(added uint64) *Shape {
	supplied := added | s.Supplied
	if supplied == s.Supplied {
		return s
	}
	for _, wider := range s.wider {
		if wider.Supplied == supplied {
			return wider
		}
	}
	s.family.mutex.Lock()
	defer s.family.mutex.Unlock()
	wider := &Shape{Tree: s.Tree, Supplied: supplied, bare: s.Bare(), checks: s.checks, family: s.family}
	if s.ID != 0 && s.family.count < 2*MaxShapes {
		s.family.count++
		wider.ID = s.family.count
	}
	s.wider = append(s.wider, wider)
	if s.first == nil {
		s.first, s.firstWith = wider, added
	}
	return wider
}

func (t *Tree) hash() uint64 {
	const prime = 0x100000001b3
	var h uint64
	for i := range t.Instances {
		h = (h ^ uint64(t.Instances[i].Header.ID) ^ t.Instances[i].Mask<<8) * prime
	}
	for i := range t.Nodes {
		h = (h ^ uint64(t.Nodes[i].Step.ID)<<16 ^ uint64(t.Nodes[i].Have) ^ t.Nodes[i].Unknown<<32) * prime
	}
	for _, pin := range t.Pins {
		h = (h ^ pin.Value) * prime
	}
	return h
}

func (t *Tree) equal(o *Tree) bool {
	return t.Truncated == o.Truncated && t.Unclaimed == o.Unclaimed && t.Problem == o.Problem && t.Provisional == o.Provisional &&
		t.HasUnknown == o.HasUnknown &&
		slices.Equal(t.Nodes, o.Nodes) && slices.Equal(t.Instances, o.Instances) &&
		slices.Equal(t.Pins, o.Pins) && slices.Equal(t.Parts, o.Parts) && slices.Equal(t.Undecided, o.Undecided)
}

func (t *Tree) clone() *Tree {
	c := *t
	c.Instances, c.Nodes, c.Pins = slices.Clone(t.Instances), slices.Clone(t.Nodes), slices.Clone(t.Pins)
	c.Parts, c.Latest, c.Undecided = slices.Clone(t.Parts), slices.Clone(t.Latest), slices.Clone(t.Undecided)
	return &c
}
