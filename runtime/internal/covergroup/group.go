// Package covergroup is the built-in covergroup: functional coverage as SystemVerilog has it.
//
// The top level only notes what a group declares. Its bins are laid out when the script is linked, since
// enums and widths are not known before every decoder is. Sampling then runs no Starlark.
package covergroup

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/core"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/rules"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// MaxBins bounds the bins of all groups of a run. A cross counts with all its combinations, ignored or not.
const MaxBins = 100_000

// Run is a run with the groups that its script has declared.
type Run struct {
	*core.Run
	bins int
}

// group is a covergroup as a script sees it.
type group struct {
	starval.Object
	starval.FixedAttrs
	*judge.CoverGroup
	run     *Run
	name    module.Text
	when    module.Text
	atLeast int
	points  []*point
	crosses []*cross

	// These serve while the group is linked.
	reads  []reading
	plan   *strings.Builder
	broken bool
}

// reading is a compiled text, and what it asks of the run.
type reading struct {
	text module.Text
	dec.Usage
}

// Group is the built-in covergroup.
func (r *Run) Group(c starval.Call) (starlark.Value, error) {
	g := &group{run: r, name: r.Text(""), when: r.Text(""), atLeast: 1}
	var doc string
	var goal starval.Number
	err := c.Unpack("name", &g.name.Value, "doc?", &doc, "when??", &g.when.Value, "goal?", &goal, "at_least?", &g.atLeast)
	if err != nil {
		return nil, err
	}
	if goal < 0 || goal > 100 {
		return nil, fmt.Errorf("the goal is %v; give a percentage from 0 to 100", goal)
	}
	rule, err := rules.Declare(r.Run, judge.RuleInfo{ID: g.name.Value, Doc: cmp.Or(doc, "No illegal bin is hit"), Severity: judge.Error})
	if err != nil {
		return nil, err
	}
	g.CoverGroup = &judge.CoverGroup{Rule: rule, Goal: float64(goal)}
	r.Scoreboard.Groups = append(r.Scoreboard.Groups, g.CoverGroup)
	r.Links = append(r.Links, g.link)
	if p := r.Profile; p != nil {
		p.Charge(p.Account(event.CostOfRule, rule.ID, rule.Source), r.Links[len(r.Links)-1:])
	}
	return g, checkAtLeast(g.atLeast)
}

func checkAtLeast(hits int) error {
	if hits < 1 {
		return fmt.Errorf("at_least is %d, so no bin could be a hole", hits)
	}
	return nil
}

var groupMethods = starval.Methods[*group]{"point": (*group).point, "cross": (*group).cross}

func (g *group) String() string    { return "<covergroup " + g.ID + ">" }
func (*group) Type() string        { return "covergroup" }
func (*group) AttrNames() []string { return groupMethods.Names() }

func (g *group) Attr(name string) (starlark.Value, error) { return groupMethods.Bind(g, name), nil }

// item is what a point and a cross share.
type item struct {
	judge.CoverPoint
	group      *group
	name, when module.Text
	guard      *dec.Matcher // nil without a when
}

func (g *group) newItem() item {
	return item{CoverPoint: judge.CoverPoint{AtLeast: g.atLeast}, group: g, name: g.run.Text(""), when: g.run.Text("")}
}

// add gives an item, whose arguments are unpacked, its place in the group.
func (g *group) add(it *item) error {
	it.Name = it.name.Value
	switch {
	case g.run.Flowing:
		return core.ErrNotTopLevel
	case strings.TrimSpace(it.Name) == "":
		return errors.New("the name is empty")
	case slices.ContainsFunc(g.Points, func(other *judge.CoverPoint) bool { return other.Name == it.Name }):
		return fmt.Errorf("%s has a point or a cross named %q already", g.ID, it.Name)
	}
	g.Points = append(g.Points, &it.CoverPoint)
	return checkAtLeast(it.AtLeast)
}

// beside returns a text of the call that declared the item.
func (it *item) beside(value string) module.Text {
	return module.Text{Value: value, Stack: it.name.Stack}
}

func (it *item) linkGuard() {
	fmt.Fprintf(it.group.plan, "\n%q %d %q", it.Name, it.AtLeast, it.Crosses)
	if it.when.Value != "" {
		it.guard = it.group.matcher(it.when)
	}
}

// admits evaluates the item's own when.
func (it *item) admits(p *dec.Packet) dec.Truth {
	if it.guard == nil {
		return dec.True
	}
	return it.guard.Eval(p)
}

// reserve takes room for some bins, or complains.
func (it *item) reserve(bins float64) bool {
	r := it.group.run
	if bins > float64(MaxBins-r.bins) {
		it.group.complain(it.name, fmt.Sprintf("%s would have %.0f bins, and the covergroups of a run may have %d in all", it.Name, bins, MaxBins),
			"join values into ranges, or cross fewer points")
		return false
	}
	r.bins += int(bins)
	return true
}

func (it *item) addBin(name string, kind judge.BinKind) int {
	fmt.Fprintf(it.group.plan, " %q:%s", name, kind)
	it.Bins = append(it.Bins, judge.Bin{Name: name, Kind: kind})
	return len(it.Bins) - 1
}

func (it *item) needOrdinaryBin() {
	if !it.group.broken && !slices.ContainsFunc(it.Bins, func(b judge.Bin) bool { return b.Kind == judge.OrdinaryBin }) {
		it.group.complain(it.name, it.Name+" has no bin left to cover", "ignore less, or give it more bins")
	}
}

func (g *group) complain(t module.Text, message, hint string) {
	g.broken = true
	g.run.Complain(t, message, hint)
}

// note enters a compiled text in the plan.
func (g *group) note(t module.Text, usage dec.Usage) {
	fmt.Fprint(g.plan, " ", g.run.Vocabulary.Spell(t))
	g.reads = append(g.reads, reading{t, usage})
}

// condition compiles a text, or returns nil.
func (g *group) condition(t module.Text) *dec.Condition {
	cond := g.run.Condition(t)
	if cond == nil {
		g.broken = true
		return nil
	}
	g.note(t, cond.Usage)
	return cond
}

func (g *group) matcher(t module.Text) *dec.Matcher {
	cond := g.condition(t)
	if cond == nil {
		return nil
	}
	return cond.Matcher()
}

func (g *group) link() {
	g.plan = new(strings.Builder)
	if len(g.points) == 0 {
		g.complain(g.name, "this covergroup has no point", "add one with .point(…)")
	}
	bind := func(*dec.Shape) dec.Test { return dec.Fixed(dec.True) }
	if g.when.Value != "" {
		bind = g.condition(g.when).Bind
	}
	for _, p := range g.points {
		p.link()
	}
	for _, x := range g.crosses {
		x.link()
	}
	if g.broken {
		return
	}
	g.Plan, g.plan = judge.Digest(g.plan.String()), nil
	bus, level, sample := g.run.Bus, g.level(), g.sample
	for _, read := range g.reads {
		bus.Need(level, read.Headers)
	}
	bus.Judge(level, func(s *dec.Shape) event.Action { return event.Action{Test: bind(s), Do: sample} })
}

// level returns that of the group's when, or without one the level that offers all that the group reads.
func (g *group) level() (level *dec.Level) {
	for i, read := range g.reads {
		joined, related := dec.JoinLevels(level, read.Level)
		switch {
		case !related:
			g.complain(read.text, fmt.Sprintf("this reads %s events, but %s samples %s events", read.Level.Name, g.ID, level.Name), "give it a covergroup of its own")
		case i > 0 && g.when.Value != "" && g.run.Bus.Level(joined) != g.run.Bus.Level(level):
			g.complain(read.text, fmt.Sprintf("this reads %s events, but %s samples %s events", read.Level.Name, g.ID, g.run.Bus.Level(level).Name),
				fmt.Sprintf("name %s in the covergroup's when", joined.Header.Name))
		default:
			level = joined
		}
	}
	return level
}

// sample counts one event. The points go first, since they leave the bins that the crosses combine.
func (g *group) sample(p *dec.Packet, truth dec.Truth) {
	if truth == dec.Unknown {
		g.Unknown++
		return
	}
	var known, unknown bool
	for _, point := range g.points {
		point.sample(p)
		known, unknown = known || point.known, unknown || point.unknown
	}
	for _, x := range g.crosses {
		x.sample(p)
	}
	if known {
		g.Exercised++
	}
	if unknown {
		g.Unknown++
	}
}
