// Package encode makes bytes by the layouts of a schema.
//
// A build finds a route of attachments through the named headers, and moves
// the fields that were left open until the route's conditions hold. It then
// lays the headers out again and again until their lengths settle, and writes
// the values until the checksums do.
package encode

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Limits on one build.
const (
	maxHeaders = 1 << 14
	maxBytes   = 1 << 24
	maxPasses  = 40
)

// Encoder builds and edits frames. It is safe for concurrent use.
type Encoder struct {
	schema *schema.Schema
	guards [][]guard // by step ID
	groups []group   // by header ID

	mu     sync.Mutex
	routes map[string][]*route

	decoders sync.Pool
}

// guard is a branch that must go one way for a step to be taken.
type guard struct {
	cond *schema.Expr
	then bool
}

// New returns an encoder for a schema.
func New(sch *schema.Schema) *Encoder {
	e := &Encoder{schema: sch, guards: make([][]guard, len(sch.Steps)), routes: map[string][]*route{}}
	for _, h := range sch.Headers {
		e.noteGuards(h.Body, nil)
		e.groups = append(e.groups, groupOf(h))
	}
	return e
}

func (e *Encoder) noteGuards(steps []*schema.Step, outer []guard) {
	outer = slices.Clip(outer)
	for _, step := range steps {
		e.guards[step.ID] = outer
		if step.Kind == schema.Branch {
			e.noteGuards(step.Then, append(outer, guard{step.Cond, true}))
			e.noteGuards(step.Else, append(outer, guard{step.Cond, false}))
		}
	}
}

func (e *Encoder) guardsOf(def *schema.Def) []guard {
	if def.Step == nil {
		return nil
	}
	return e.guards[def.Step.ID]
}

// Frame builds a whole frame.
func (e *Encoder) Frame(settings []Setting, prefer []string) (data []byte, linkType uint32, err error) {
	targets, err := e.targets(settings)
	if err != nil {
		return nil, 0, err
	}
	if !slices.ContainsFunc(targets, func(t target) bool { return !t.Header.Extern }) {
		return nil, 0, errors.New("a packet needs at least one header")
	}
	d, err := e.build(e.schema.Frame, targets, prefer)
	if err != nil {
		return nil, 0, err
	}
	return d.data, uint32(d.read(d.root, e.schema.Frame.ByName["link_type"]).num), nil
}

// Bytes builds headers with no frame around them. Those that lie only in message, which is an extern header,
// come with what carries them there. Of others, one must hold the rest.
func (e *Encoder) Bytes(settings []Setting, message *schema.Header) ([]byte, error) {
	targets, err := e.targets(settings)
	if err != nil {
		return nil, err
	}
	if len(targets) == 0 {
		return nil, errors.New("name at least one header")
	}
	root := targets[0].Header
	for _, t := range targets {
		switch {
		case t.Header.Extern:
			return nil, fmt.Errorf("%s has no bytes of its own", t.Header.Name)
		case e.LiesOnlyIn(message, t.Header):
			root = message
		case t.Header.Reach.Has(root) && !root.Reach.Has(t.Header):
			root = t.Header
		}
	}
	d, err := e.build(root, targets, nil)
	if err != nil {
		return nil, err
	}
	return d.data, nil
}

// LiesOnlyIn reports whether a header can lie in an extern header's data, and not in a frame.
func (e *Encoder) LiesOnlyIn(extern, h *schema.Header) bool {
	return extern != nil && !h.Extern && extern.Reach.Has(h) && !e.schema.Frame.Reach.Has(h)
}

// build takes the best route that the settings agree with, or else the best that only they contradict.
func (e *Encoder) build(root *schema.Header, targets []target, prefer []string) (*draft, error) {
	wanted, err := e.wantedBy(root, targets)
	if err != nil {
		return nil, err
	}
	var best *draft
	var first error
	for _, r := range e.routesFrom(root, wanted, prefer) {
		d := e.newDraft(root)
		err := d.plan(r, wanted, targets, prefer)
		if _, misrouted := errors.AsType[routeError](err); misrouted {
			if first == nil {
				first = err
			}
			continue
		}
		if err != nil && best == nil {
			return nil, err
		}
		if err == nil && (best == nil || !d.overruled) {
			best = d
		}
		if !best.overruled {
			break
		}
	}
	if best == nil {
		return nil, first
	}
	return best, best.finish()
}

// plan makes the named headers, gives them their values and meets their conditions.
func (d *draft) plan(r *route, wanted []*schema.Header, targets []target, prefer []string) error {
	d.follow(d.root, r)
	if err := d.graft(wanted, prefer); err != nil {
		return err
	}
	for i := range targets {
		if err := d.bind(&targets[i]); err != nil {
			return err
		}
	}
	if d.err != nil {
		return d.err
	}
	return d.solve(d.goals())
}
