package covergroup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// cross has a bin for each combination of the ordinary bins of some points.
// A combination's number has a digit for each point, the first point's being the most significant.
type cross struct {
	item
	axes       []axis
	selections []selection // the illegal ones first
	binOf      []int       // by combination
}

// axis is one point of a cross.
type axis struct {
	*point
	names []string // of its ordinary bins
	digit []int    // by bin: its place among those
}

// selection chooses the combinations in which each point that it names is in one of some bins.
type selection struct {
	kind judge.BinKind
	bins map[int][]string // by axis; names that start with ! choose all other bins
}

func (g *group) cross(c starval.Call) (starlark.Value, error) {
	x := &cross{item: g.newItem()}
	var points, ignore, illegal starlark.Value
	err := c.Unpack("name", &x.name.Value, "points", &points, "ignore??", &ignore, "illegal??", &illegal, "when??", &x.when.Value, "at_least?", &x.AtLeast)
	if err != nil {
		return nil, err
	}
	for _, given := range starval.Items(points) {
		err = x.addAxis(given)
		if err != nil {
			return nil, err
		}
	}
	if len(x.axes) < 2 {
		return nil, errors.New(`give a name and a list of two or more points, as in cross("op by size", [op, size])`)
	}
	err = errors.Join(x.declare(illegal, judge.IllegalBin), x.declare(ignore, judge.IgnoredBin))
	if err != nil {
		return nil, err
	}
	err = g.add(&x.item)
	if err != nil {
		return nil, err
	}
	g.crosses = append(g.crosses, x)
	return starlark.None, nil
}

// findPoint returns the place of a point, or of its name, among some points.
func findPoint(given starlark.Value, points []*point, owner string) (int, error) {
	var names []string
	for i, p := range points {
		if given == starlark.Value(p) || given == starlark.Value(starlark.String(p.Name)) {
			return i, nil
		}
		names = append(names, p.Name)
	}
	hint := dec.Suggest(plainText(given), names)
	if hint == "" {
		hint = "it has " + strings.Join(names, ", ")
	}
	return 0, fmt.Errorf("%s is no point of %s; %s", given, owner, hint)
}

func (x *cross) addAxis(given starlark.Value) error {
	at, err := findPoint(given, x.group.points, x.group.ID)
	if err != nil {
		return err
	}
	p := x.group.points[at]
	if slices.Contains(x.Crosses, p.Name) {
		return fmt.Errorf("%s is given twice", p.Name)
	}
	x.axes, x.Crosses = append(x.axes, axis{point: p}), append(x.Crosses, p.Name)
	return nil
}

func (x *cross) declare(arg starlark.Value, kind judge.BinKind) error {
	var points []*point
	for _, a := range x.axes {
		points = append(points, a.point)
	}
	given := starval.Items(arg)
	if len(given) > maxExclusions {
		return fmt.Errorf("got %d selections, and the limit is %d", len(given), maxExclusions)
	}
	for _, one := range given {
		dict, ok := one.(*starlark.Dict)
		if !ok || dict.Len() == 0 {
			return fmt.Errorf(`got %s, want a dict from points to their bins, such as {"op": "READ", "size": ["small", "large"]}`, one)
		}
		s := selection{kind, map[int][]string{}}
		for name, bins := range dict.Entries() {
			at, err := findPoint(name, points, "this cross")
			if err != nil {
				return err
			}
			s.bins[at] = []string{}
			for _, bin := range starval.Items(bins) {
				s.bins[at] = append(s.bins[at], plainText(bin))
			}
		}
		x.selections = append(x.selections, s)
	}
	return nil
}

func (x *cross) link() {
	x.linkGuard()
	combinations := 1.0
	for i := range x.axes {
		a := &x.axes[i]
		if !a.linked {
			return
		}
		if a.repeats {
			x.group.complain(x.name, a.Name+" has several values in one event, so a cross could not tell which belong together", "pick one, as in field[0]")
			return
		}
		for _, bin := range a.Bins {
			a.digit = append(a.digit, len(a.names))
			if bin.Kind == judge.OrdinaryBin {
				a.names = append(a.names, bin.Name)
			}
		}
		combinations *= float64(len(a.names))
	}
	if x.reserve(combinations) {
		x.layOut(int(combinations))
		x.needOrdinaryBin()
	}
}

// layOut gives each combination its bin. Those that are ignored share one, and so do those that are illegal.
func (x *cross) layOut(combinations int) {
	kinds := make([]judge.BinKind, combinations)
	for _, s := range slices.Backward(x.selections) {
		chosen := make([][]int, len(x.axes))
		for i := range x.axes {
			chosen[i] = x.digitsOf(s, i)
		}
		x.mark(kinds, s.kind, chosen, 0)
	}
	shared := map[judge.BinKind]int{}
	x.binOf = make([]int, combinations)
	for number, kind := range kinds {
		bin, exists := shared[kind]
		if kind == judge.OrdinaryBin {
			bin = x.addBin(x.nameOf(number), kind)
		} else if !exists {
			bin = x.addBin(string(kind), kind)
			shared[kind] = bin
		}
		x.binOf[number] = bin
		fmt.Fprint(x.group.plan, " ", bin)
	}
}

// digitsOf returns the bins of one axis that a selection chooses.
func (x *cross) digitsOf(s selection, at int) (digits []int) {
	a := x.axes[at]
	given, named := s.bins[at]
	listed, negated := map[string]bool{}, 0
	for _, text := range given {
		name, negates := strings.CutPrefix(text, "!")
		if negates {
			negated++
		}
		listed[name] = true
		if !slices.Contains(a.names, name) {
			x.group.complain(x.beside(text), fmt.Sprintf("%s has no bin %q to cross", a.Name, name), dec.Suggest(name, a.names))
		}
	}
	if negated > 0 && negated < len(given) {
		x.group.complain(x.name, fmt.Sprintf("some bins of %s have a ! and some do not", a.Name), "list the bins to choose, or else those to leave out")
	}
	for digit, name := range a.names {
		if !named || listed[name] != (negated > 0) {
			digits = append(digits, digit)
		}
	}
	return digits
}

// mark gives a kind to each combination of the chosen digits. Number holds those of the earlier axes.
func (x *cross) mark(kinds []judge.BinKind, kind judge.BinKind, chosen [][]int, number int) {
	if len(chosen) == 0 {
		kinds[number] = kind
		return
	}
	base := len(x.axes[len(x.axes)-len(chosen)].names)
	for _, digit := range chosen[0] {
		x.mark(kinds, kind, chosen[1:], number*base+digit)
	}
}

func (x *cross) nameOf(number int) string {
	names := make([]string, len(x.axes))
	for i, a := range slices.Backward(x.axes) {
		names[i] = a.names[number%len(a.names)]
		number /= len(a.names)
	}
	return "<" + strings.Join(names, ", ") + ">"
}

func (x *cross) sample(event *dec.Packet) {
	admitted := x.admits(event)
	if admitted == dec.False {
		return
	}
	unknown := admitted == dec.Unknown
	for i := range x.axes {
		a := &x.axes[i]
		if len(a.hits) == 0 && !a.unknown {
			return
		}
		unknown = unknown || len(a.hits) == 0
	}
	if unknown {
		x.Unknown++
	} else {
		x.count(event, x.axes, 0)
	}
}

// count raises each combination of the bins that the points have just hit. Number holds those of the earlier axes.
func (x *cross) count(event *dec.Packet, axes []axis, number int) {
	if len(axes) > 0 {
		a := &axes[0]
		for _, bin := range a.hits {
			x.count(event, axes[1:], number*len(a.names)+a.digit[bin])
		}
		return
	}
	bin := &x.Bins[x.binOf[number]]
	bin.Hits++
	if bin.Kind != judge.IllegalBin {
		return
	}
	g, name := x.group, x.nameOf(number)
	subject := x.Name + ", " + strings.Trim(name, "<>")
	g.Report(judge.Incident{Place: judge.PlaceOf(event), Severity: g.Severity, Subject: subject}, func() judge.Details {
		return judge.Details{Message: fmt.Sprintf("%s hit %s, which is illegal", x.Name, name)}
	})
}
