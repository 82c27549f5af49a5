package encode

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/schema"
)

// need says what follows when a goal cannot be met.
type need uint8

const (
	setting    need = iota // the build fails
	attachment             // the route fails, unless a setting stands in the way
	wish                   // nothing
)

// goal is something that the values must bring about.
type goal struct {
	need
	distance func() int // how many comparisons are still wrong
	hints    []*schema.Expr
	name     string
	misfit   error // why the value suits no definition that can be reached
}

// distance counts the comparisons that keep e from being want. What cannot be told yet counts as right.
func (d *draft) distance(e *schema.Expr, scope *node, want bool) int {
	switch {
	case e == nil && want:
		return 0
	case e == nil:
		return 1
	case e.Op == schema.Not:
		return d.distance(e.Args[0], scope, !want)
	case e.Op == schema.And || e.Op == schema.Or:
		a, b := d.distance(e.Args[0], scope, want), d.distance(e.Args[1], scope, want)
		if (e.Op == schema.And) == want {
			return a + b
		}
		return min(a, b)
	}
	if v := d.eval(e, scope); want && v.isFalse() || !want && v.isTrue() {
		return 1
	}
	return 0
}

// goals lists what the named headers and the set fields call for, the most binding first.
func (d *draft) goals() []goal {
	goals := d.lets
	for _, n := range d.nodes {
		for _, c := range n.cells {
			if c.isSet() {
				goals = append(goals, d.existence(c))
			}
			if c.carries() && c.field.Site != nil {
				goals = append(goals, d.attachmentGoals(c)...)
			}
			if c.carries() {
				goals = append(goals, d.listGoals(c)...)
			}
		}
	}
	slices.SortStableFunc(goals, func(a, b goal) int { return int(a.need) - int(b.need) })
	return goals
}

// existence is the goal that a field has a definition that suits its value.
func (d *draft) existence(c *cell) goal {
	g := goal{name: c.name()}
	if c.carries() {
		g.name = c.children[0].header.Name
	}
	var defs []*schema.Def
	for _, def := range c.field.Defs {
		if _, err := c.content(def, number(0)); err != nil {
			g.misfit = err
		} else if !def.Computed {
			defs = append(defs, def)
			for _, guard := range d.guardsOf(def) {
				g.hints = append(g.hints, guard.cond)
			}
		}
	}
	g.distance = func() int {
		least := math.MaxInt32
		for _, def := range defs {
			sum := 0
			for _, guard := range d.guardsOf(def) {
				sum += d.distance(guard.cond, c.owner, guard.then)
			}
			least = min(least, sum)
		}
		return least
	}
	return g
}

// attachmentOf returns the attachment of a field's header that comes nearest to holding.
func (d *draft) attachmentOf(c *cell) (best *schema.Attachment, least int) {
	for _, a := range slices.Backward(c.children[0].header.Attachments) {
		if a.Target != c.field {
			continue
		}
		distance := d.distance(a.When, c.owner, true)
		if a.Each == nil && len(c.children) > 1 {
			distance++
		}
		if best == nil || distance < least {
			best, least = a, distance
		}
	}
	return best, least
}

func (d *draft) attachmentGoals(c *cell) []goal {
	h := c.children[0].header
	holds := goal{need: attachment, name: h.Name, distance: func() int {
		_, distance := d.attachmentOf(c)
		return distance
	}}
	// Oldest first, so that link types and the like are tried in the order of the file.
	for _, a := range h.Attachments {
		if a.Target == c.field {
			holds.hints = append(holds.hints, a.When)
		}
	}
	goals := []goal{holds}
	if slices.ContainsFunc(c.children[0].cells, (*cell).isSet) {
		for _, def := range c.field.Defs {
			if def.Blank != nil {
				goals = append(goals, d.avoid(def.Blank, c.owner))
			}
		}
	}
	for _, rival := range c.field.Site.All {
		if rival.Header == h {
			break
		}
		goals = append(goals, d.avoid(rival.When, c.owner))
	}
	return goals
}

// listGoals makes an array that has "until" end with its last element, and no sooner.
func (d *draft) listGoals(c *cell) (goals []goal) {
	for _, def := range c.field.Defs {
		for i, element := range c.children {
			switch {
			case def.Until == nil:
			case i < len(c.children)-1:
				goals = append(goals, d.avoid(def.Until, element))
			case def.Count == nil:
				goals = append(goals, d.seek(def.Until, element))
			}
		}
	}
	return goals
}

func (d *draft) seek(cond *schema.Expr, scope *node) goal {
	return goal{need: wish, hints: []*schema.Expr{cond}, distance: func() int { return d.distance(cond, scope, true) }}
}

func (d *draft) avoid(cond *schema.Expr, scope *node) goal {
	return goal{need: wish, hints: []*schema.Expr{cond}, distance: func() int { return d.distance(cond, scope, false) }}
}

// giveComputed asks for the fields behind a let to be chosen so that it has a value.
func (d *draft) giveComputed(c *cell, s *Setting) error {
	if !c.field.Type.Numeric() {
		return fmt.Errorf("%s is computed; set the fields that it is computed from", s.Path)
	}
	want, err := s.number(c.field.Type)
	hints := []*schema.Expr{{Num: want}, {Op: schema.Load, Ref: &schema.Ref{Path: []schema.PathStep{{Field: c.field}}}}}
	d.lets = append(d.lets, goal{name: s.Path, hints: hints, distance: func() int {
		switch v := d.read(c.owner, c.field); {
		case !v.known():
			return 2
		case v.num != want:
			return 1
		}
		return 0
	}})
	return err
}

// solve meets each goal in turn by changing one open field at a time, and never loses ground on an earlier goal.
func (d *draft) solve(goals []goal) error {
	reached := make([]int, 0, len(goals))
	for i, g := range goals {
		distance := g.distance()
		for distance > 0 {
			inputs := d.reads(func() { g.distance() })
			if slices.ContainsFunc(inputs, func(c *cell) bool { return d.improve(c, goals[:i+1], reached, distance) }) {
				distance = g.distance()
				continue
			}
			if err := d.concede(g, inputs); err != nil {
				return err
			}
			break
		}
		reached = append(reached, distance)
	}
	return nil
}

// improve looks for the value of c that brings the last goal nearest.
func (d *draft) improve(c *cell, goals []goal, reached []int, distance int) bool {
	def := d.definition(c)
	if c.origin == given || def == nil || !def.Type.Numeric() || def.Type.Array {
		return false
	}
	g, origin, num, found := goals[len(reached)], c.origin, c.num, false
	for _, candidate := range d.candidates(def.Type, d.read(c.owner, c.field).num, g.hints) {
		d.choose(c, chosen, candidate)
		now := g.distance()
		for i := 0; now < distance && i < len(reached); i++ {
			if goals[i].distance() > reached[i] {
				now = distance
			}
		}
		if now < distance {
			origin, num, distance, found = chosen, candidate, now, true
		}
		if distance == 0 {
			break
		}
	}
	d.choose(c, origin, num)
	c.forced = c.forced || found
	return found
}

func (d *draft) choose(c *cell, from origin, num uint64) {
	c.origin, c.num = from, num
	d.epoch++
}

// candidates lists values worth trying: named ones, all of a narrow field, and for a wide one those near the goal's constants.
func (d *draft) candidates(t schema.Type, current uint64, hints []*schema.Expr) (values []uint64) {
	for _, enum := range t.Enums {
		for _, m := range enum.Members {
			if !enum.Flags {
				values = append(values, m.Value)
			}
		}
	}
	if t.Bits <= 8 {
		for n := range t.Limits().Width() + 1 {
			values = append(values, t.Limits().Low+n)
		}
	} else {
		constants := d.constants(hints, map[*schema.Def]bool{})
		values = append(values, constants...)
		for shift := range t.Bits {
			values = append(values, current^1<<shift)
			for _, k := range constants {
				values = append(values, current|k<<shift, k<<shift, k>>shift)
			}
		}
		for _, k := range constants {
			values = append(values, k+1, k-1)
		}
	}
	return slices.DeleteFunc(values, func(n uint64) bool { return !fits(n, t) })
}

func fits(n uint64, t schema.Type) bool { return n-t.Limits().Low <= t.Limits().Width() }

// constants lists the numbers in expressions, and in the lets and branches behind them.
func (d *draft) constants(exprs []*schema.Expr, seen map[*schema.Def]bool) (numbers []uint64) {
	var behind []*schema.Expr
	for _, root := range exprs {
		root.Visit(func(e *schema.Expr) {
			for _, r := range e.Ranges {
				numbers = append(numbers, r.Low, r.High)
			}
			if e.Op == schema.Const {
				numbers = append(numbers, e.Num)
			}
			if e.Op != schema.Load {
				return
			}
			for _, def := range e.Ref.Leaf().Defs {
				if !seen[def] {
					seen[def], behind = true, append(behind, def.Let)
					for _, g := range d.guardsOf(def) {
						behind = append(behind, g.cond)
					}
				}
			}
		})
	}
	if behind == nil {
		return numbers
	}
	return append(numbers, d.constants(behind, seen)...)
}

// concede gives up on a goal, with an error unless the build can do without it.
func (d *draft) concede(g goal, inputs []*cell) error {
	isGiven := slices.ContainsFunc(inputs, func(c *cell) bool { return c.origin == given })
	switch {
	case g.need == wish:
		return nil
	case g.need == attachment && isGiven:
		d.overruled = true
		return nil
	case g.misfit != nil:
		return g.misfit
	}
	var facts []string
	for _, c := range inputs {
		if t := c.field.Type; t.Numeric() && !t.Array && (c.origin == given || !isGiven) {
			facts = append(facts, c.name()+" is "+spell(d.read(c.owner, c.field).num, t))
		}
	}
	err := fmt.Errorf("%s has no place in this packet", g.name)
	if facts != nil {
		err = fmt.Errorf("%s does not go with the other settings: %s", g.name, strings.Join(facts, " and "))
	}
	return routeError{err}
}

func spell(n uint64, t schema.Type) string {
	for _, enum := range t.Enums {
		if m := enum.ByValue[n]; m != nil && !enum.Flags {
			return m.Name
		}
	}
	return fmt.Sprint(n)
}
