package covergroup

import (
	"encoding/json"
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// point sorts events into bins: by the value of an expression or, without one, by a condition for each bin.
type point struct {
	starval.Object
	item
	expr      module.Text
	declared  []binSpec // the illegal ones first, then the ignored, as they take precedence
	automatic bool
	linked    bool

	value    *dec.Expr
	getter   *dec.Getter
	repeats  bool
	domain   domain
	index    spanIndex
	matchers []*dec.Matcher // by bin; nil for the default
	fallback int            // the bin of what no other takes, or -1

	// What the latest sample gave. The hits are of ordinary bins.
	hits           []int
	known, unknown bool
}

func (p *point) String() string { return "<coverpoint " + p.Name + ">" }
func (*point) Type() string     { return "coverpoint" }

func (g *group) point(c starval.Call) (starlark.Value, error) {
	p := &point{item: g.newItem(), expr: g.run.Text(""), fallback: -1}
	var bins, ignore, illegal starlark.Value
	err := c.Unpack("name", &p.name.Value, "expr??", &p.expr.Value, "bins??", &bins, "ignore??", &ignore, "illegal??", &illegal,
		"when??", &p.when.Value, "at_least?", &p.AtLeast)
	if err != nil {
		return nil, err
	}
	p.automatic = bins == nil
	if p.automatic && p.expr.Value == "" {
		return nil, fmt.Errorf(`give %q an expression, as in point("opcode", "bth.opcode"), or bins that are conditions`, p.name.Value)
	}
	err = errors.Join(p.declare(illegal, judge.IllegalBin), p.declare(ignore, judge.IgnoredBin), p.declare(bins, judge.OrdinaryBin))
	if err != nil {
		return nil, err
	}
	err = g.add(&p.item)
	if err != nil {
		return nil, err
	}
	g.points = append(g.points, p)
	return p, nil
}

func (p *point) link() {
	g := p.group
	brokenBefore := g.broken
	g.broken = false
	p.linkGuard()
	if p.expr.Value == "" {
		p.linkConditions()
	} else {
		p.linkValues()
	}
	p.needOrdinaryBin()
	p.checkNames()
	p.linked = !g.broken
	g.broken = g.broken || brokenBefore
}

func (p *point) checkNames() {
	seen := map[string]bool{}
	for _, bin := range p.Bins {
		if seen[bin.Name] {
			p.group.complain(p.beside(bin.Name), fmt.Sprintf("%s has two bins named %q", p.Name, bin.Name), "")
		}
		seen[bin.Name] = true
	}
}

// addFallback adds the bin for what no other takes.
func (p *point) addFallback(spec binSpec) {
	if p.fallback >= 0 {
		p.group.complain(p.beside(spec.name), p.Name+" has a default bin already", "")
	}
	if spec.kind == judge.OrdinaryBin {
		spec.kind = judge.DefaultBin
	}
	p.fallback = p.addBin(spec.name, spec.kind)
}

func (p *point) linkConditions() {
	if !p.reserve(float64(len(p.declared))) {
		return
	}
	for _, spec := range p.declared {
		var matcher *dec.Matcher
		cond, isText := spec.text()
		switch {
		case !isText:
			p.group.complain(p.beside(spec.name), fmt.Sprintf("%s has no expression, so its bin %s must be one condition in a string", p.Name, spec.name), "")
			continue
		case cond == defaultWord:
			p.addFallback(spec)
		default:
			p.addBin(spec.name, spec.kind)
			matcher = p.group.matcher(p.beside(cond))
		}
		p.matchers = append(p.matchers, matcher)
	}
}

func (p *point) linkValues() {
	g := p.group
	p.value = g.run.Expr(p.expr)
	if p.value == nil {
		g.broken = true
		return
	}
	g.note(p.expr, p.value.Usage)
	switch t := p.value.Type(); {
	case !t.Numeric():
		g.complain(p.expr, fmt.Sprintf("a point's expression is a number, but this is %s", t), "leave it out, and give each bin a condition")
		return
	case t.Seconds:
		g.complain(p.expr, "this counts seconds, and a bin holds whole numbers", "use frame.delta or frame.time, with bins such as \"1us..2ms\"")
		return
	}
	p.getter, p.repeats, p.domain = p.value.Getter(), g.run.Files.Program.Repeats(p.value), newDomain(p.value.Type())
	specs := p.declared
	if p.automatic {
		automatic := p.domain.automaticBins()
		if automatic == nil {
			g.complain(p.expr, fmt.Sprintf("only an enum, or a field of up to %d bits, has automatic bins", maxAutomaticBits),
				`give bins, such as range(8) or {"small": "0..63", "large": "64.."}`)
		}
		specs = append(specs, automatic...)
	}
	if p.reserve(float64(len(specs))) {
		p.layOut(specs)
	}
}

// layOut makes the bins. As in SystemVerilog, an ordinary one is left out if all its values are ignored or illegal.
func (p *point) layOut(specs []binSpec) {
	var excluded, all []span
	for _, spec := range specs {
		if text, _ := spec.text(); text == defaultWord {
			p.addFallback(spec)
			continue
		}
		spans := p.spansOf(spec)
		if spec.kind == judge.OrdinaryBin && within(spans, excluded) {
			continue
		}
		if spec.kind != judge.OrdinaryBin {
			excluded = union(append(excluded, spans...))
		}
		bin := p.addBin(spec.name, spec.kind)
		for _, s := range spans {
			fmt.Fprintf(p.group.plan, " %x-%x", s.low, s.high)
			all = append(all, span{s.low, s.high, bin})
		}
	}
	var fits bool
	p.index, fits = newSpanIndex(all)
	if !fits {
		p.group.complain(p.name, fmt.Sprintf("a value of %s lies in more than %d bins", p.Name, maxOverlap), "")
	}
}

func (p *point) spansOf(spec binSpec) (spans []span) {
	for _, value := range spec.values {
		more, hint, err := p.domain.spans(value)
		if err != nil {
			text, _ := starlark.AsString(value)
			where := p.expr
			if text != "" {
				where = p.beside(text)
			}
			p.group.complain(where, fmt.Sprintf("in the bin %s of %s, %v", spec.name, p.Name, err), hint)
		}
		spans = append(spans, more...)
	}
	return union(spans)
}

func (p *point) sample(event *dec.Packet) {
	p.hits, p.known, p.unknown = p.hits[:0], false, false
	switch admitted := p.admits(event); {
	case admitted != dec.True:
		p.unknown = admitted == dec.Unknown
	case p.getter == nil:
		p.sampleConditions(event)
	case p.repeats:
		for _, value := range p.getter.All(event) {
			p.sampleValue(event, value)
		}
	default:
		p.sampleValue(event, p.getter.First(event))
	}
	if p.unknown {
		p.Unknown++
	}
}

func (p *point) sampleValue(event *dec.Packet, value dec.Value) {
	if value.State != dec.Known {
		p.unknown = p.unknown || value.State == dec.UnknownValue
		return
	}
	p.known, p.hits = true, p.index.find(p.hits[:0], p.domain.key(value.Num))
	p.count(event, value)
}

func (p *point) sampleConditions(event *dec.Packet) {
	for bin, matcher := range p.matchers {
		if matcher == nil {
			continue
		}
		truth, excludes := matcher.Eval(event), p.Bins[bin].Kind != judge.OrdinaryBin
		p.unknown = p.unknown || truth == dec.Unknown
		if truth == dec.True {
			p.hits = append(p.hits, bin)
		}
		if excludes && truth != dec.False {
			break // an event that may be excluded covers nothing
		}
	}
	p.known = len(p.hits) > 0 || !p.unknown
	if p.known {
		p.count(event, dec.Value{State: dec.Absent})
	}
}

// count raises the bins in hits, and leaves there only those that count as coverage.
func (p *point) count(event *dec.Packet, value dec.Value) {
	first := p.fallback
	for i, bin := range p.hits {
		if i == 0 || bin < first {
			first = bin
		}
	}
	if first < 0 {
		return
	}
	if p.Bins[first].Kind == judge.OrdinaryBin {
		for _, bin := range p.hits {
			p.Bins[bin].Hits++
		}
		return
	}
	p.hits = p.hits[:0]
	bin := &p.Bins[first]
	bin.Hits++
	if bin.Kind == judge.IllegalBin {
		p.reportIllegal(event, bin.Name, value)
	}
}

func (p *point) reportIllegal(event *dec.Packet, bin string, value dec.Value) {
	g := p.group
	g.Report(judge.Incident{Place: judge.PlaceOf(event), Severity: g.Severity, Subject: p.Name + ", " + bin}, func() judge.Details {
		details := judge.Details{Message: fmt.Sprintf("%s hit the bin %q, which is illegal", p.Name, bin)}
		if value.State == dec.Known {
			details.Message += fmt.Sprintf(": %s = %s", p.value, dec.AppendNatural(nil, value))
			details.Values = map[string]json.RawMessage{p.value.String(): p.value.JSONFormatter().Append(nil, event)}
		}
		return details
	})
}
