package vcd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/hw/internal/dump"
)

// bundle is the signals of a scope that share a prefix.
type bundle struct {
	scope, prefix string
	signals       [roles]*signal
	standard      bool
}

// path is what --axis takes.
func (b *bundle) path() string { return strings.TrimSuffix(b.scope+b.prefix, ".") }

// home is the scope of the module that has the port. An interface or a record is a scope inside that.
func (b *bundle) home() string {
	if b.prefix == "" {
		return parentOf(b.scope)
	}
	return b.scope
}

func (b *bundle) name() string { return strings.TrimPrefix(b.path(), b.home()) }
func (b *bundle) depth() int   { return strings.Count(b.home(), ".") }

// lacks returns a role without which there are no frames.
func (b *bundle) lacks() (role, bool) {
	at := slices.Index(b.signals[:last+1], nil)
	return role(at), at >= 0
}

// borrow takes the optional signals that the bundle lacks. Without its tready, a stalled beat would count twice.
func (b *bundle) borrow(other *bundle) {
	for r := ready; r < roles; r++ {
		b.signals[r] = cmp.Or(b.signals[r], other.signals[r])
	}
}

// bundlesOf puts the outermost first.
func bundlesOf(signals []*signal) (bundles []*bundle) {
	type key struct {
		scope, prefix string
		standard      bool
	}
	found := map[key]*bundle{}
	for _, s := range signals {
		name, ok := parsePortSignal(s.name)
		if !ok {
			continue
		}
		k := key{s.scope, strings.ToLower(name.prefix), name.standard}
		if found[k] == nil {
			found[k] = &bundle{scope: s.scope, prefix: name.prefix, standard: name.standard}
			bundles = append(bundles, found[k])
		}
		found[k].signals[name.role] = cmp.Or(found[k].signals[name.role], s)
	}
	for k, b := range found {
		if plain := found[key{k.scope, k.prefix, false}]; plain != nil {
			b.borrow(plain)
		}
	}
	slices.SortStableFunc(bundles, func(a, b *bundle) int { return a.depth() - b.depth() })
	return bundles
}

// maxAliases is how many names of one net are looked at, so that a huge design takes linear time.
const maxAliases = 8

// stream is one port under all its names, the outermost first.
type stream []*bundle

// streamsOf joins the whole bundles that are one port.
func streamsOf(bundles []*bundle) (streams []stream) {
	type net struct{ valid, data string }
	byNet, bySign := map[net]int{}, map[sign][]*bundle{}
	streamOf := map[*bundle]int{}
	for _, b := range bundles {
		if _, lacks := b.lacks(); lacks {
			continue
		}
		n := net{b.signals[valid].parts[0].code, b.signals[data].parts[0].code}
		at, known := byNet[n]
		if !known {
			at, known = streamOf[b.wiredTo(bySign)]
		}
		// Two modules side by side cannot both be wired to the port above by name alone.
		if known && b.isRival(streams[at][len(streams[at])-1]) {
			known = false
		}
		if !known {
			at, streams = len(streams), append(streams, nil)
		}
		streams[at] = append(streams[at], b)
		streamOf[b], byNet[n] = at, at
		for _, s := range b.signsIn(b.home()) {
			bySign[s] = append(bySign[s], b)
		}
	}
	return streams
}

// isRival reports whether two bundles that are equally deep are different nets.
func (b *bundle) isRival(other *bundle) bool {
	return b.depth() == other.depth() && !b.signals[valid].same(other.signals[valid]) && !b.signals[data].same(other.signals[data])
}

// sign is something that a port may have in common with one of the same width in a scope: a signal's code, or its name.
type sign struct {
	scope string
	width int
	role  role // or roles, for the name
	text  string
}

func (b *bundle) signsIn(scope string) []sign {
	width := b.signals[data].width()
	signs := []sign{{scope, width, roles, strings.ToLower(b.name())}}
	for _, r := range []role{data, valid, ready} {
		if s := b.signals[r]; s != nil {
			signs = append(signs, sign{scope, width, r, s.parts[0].code})
		}
	}
	return signs
}

// wiredTo returns the one bundle of the module above that is this port too, or nil.
// A simulator may give a register and the wire that it drives two codes, so one sign must do.
func (b *bundle) wiredTo(bySign map[sign][]*bundle) (best *bundle) {
	if b.home() == "" {
		return nil
	}
	shared, most := map[*bundle]int{}, 0
	for _, s := range b.signsIn(parentOf(b.home())) {
		if len(bySign[s]) > maxAliases {
			continue // a constant, which tells nothing
		}
		for _, outer := range bySign[s] {
			shared[outer]++
		}
	}
	for outer, signs := range shared {
		switch {
		case signs > most:
			best, most = outer, signs
		case signs == most:
			best = nil
		}
	}
	return best
}

// direction goes by the outermost names that tell one. It is "" if they disagree, as they do between two designs.
func (s stream) direction() (direction string) {
	depth := 0
	for _, b := range s {
		told := directionOf(b.name())
		switch {
		case told == "":
		case direction == "":
			direction, depth = told, b.depth()
		case told != direction && b.depth() == depth:
			return ""
		}
	}
	return direction
}

// choice is a port to be read.
type choice struct {
	name   string
	stream stream // with the bundle to be sampled first
}

// choosePorts takes the ports that the user named, or else those of which there is no doubt.
func choosePorts(bundles []*bundle, named []Port) ([]choice, error) {
	streams := streamsOf(bundles)
	if len(named) == 0 {
		return findPorts(bundles, streams)
	}
	var chosen []choice
	for _, port := range named {
		s, err := namedStream(bundles, streams, port)
		if err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(chosen, func(c choice) bool { return c.stream[0] == s[0] }); at >= 0 {
			return nil, &dump.Error{Cause: fmt.Sprintf("%s is named both %s and %s", s[0].path(), chosen[at].name, port.Name), Advice: "give each port once"}
		}
		chosen = append(chosen, choice{port.Name, s})
	}
	return chosen, nil
}

func findPorts(bundles []*bundle, streams []stream) ([]choice, error) {
	isPlain := func(s stream) bool { return !slices.ContainsFunc(s, func(b *bundle) bool { return b.standard }) }
	if standard := slices.DeleteFunc(slices.Clone(streams), isPlain); len(standard) > 0 {
		streams = standard
	}
	// A port that lacks one signal may be the very one that is meant.
	for _, b := range bundles {
		_, lacks := b.lacks()
		if lacks && b.signals[data] != nil && (b.signals[valid] != nil || b.signals[last] != nil) && b.standard && len(streams) < 2 {
			return nil, b.incomplete(streams)
		}
	}
	switch {
	case len(streams) == 0:
		return nil, &dump.Error{Cause: "the VCD file has no AXI-Stream port", Advice: "dump signals whose names end in tdata, tvalid and tlast", NoFrames: true}
	case len(streams) == 1:
		return []choice{{streams[0].direction(), streams[0]}}, nil
	case len(streams) > 2:
		return nil, &dump.Error{Cause: fmt.Sprintf("the file has %d AXI-Stream ports", len(streams)), Advice: portAdvice(streams)}
	}
	first, second := streams[0].direction(), streams[1].direction()
	if first == "" || second == "" || first == second {
		return nil, &dump.Error{Cause: "the names of the two AXI-Stream ports do not tell which sends and which receives", Advice: portAdvice(streams)}
	}
	return []choice{{first, streams[0]}, {second, streams[1]}}, nil
}

func (b *bundle) incomplete(streams []stream) error {
	missing, _ := b.lacks()
	name := roleNames[missing]
	if b.standard {
		name = "t" + name
	}
	advice := "dump it too"
	if len(streams) > 0 {
		advice += ", or " + portAdvice(streams)
	}
	separator := "_"
	if b.prefix == "" {
		separator = "."
	}
	return &dump.Error{Cause: "the file has no signal " + b.path() + separator + name, Advice: advice}
}

// namedStream takes a whole path, or its end if only one port ends so.
func namedStream(bundles []*bundle, streams []stream, port Port) (stream, error) {
	prefix := strings.TrimRight(port.Prefix, "_.")
	prefixes := []string{prefix, strings.TrimSuffix(prefix, "_t")}
	if name, isSignal := parsePortSignal(prefix); isSignal {
		prefixes = append(prefixes, name.prefix)
	}
	for _, prefix := range prefixes {
		var matches []stream
		for _, s := range streams {
			if at := slices.IndexFunc(s, func(b *bundle) bool { return b.path() == prefix }); at >= 0 {
				return s.ledBy(at), nil
			}
			if at := slices.IndexFunc(s, func(b *bundle) bool { return endsPath(b.path(), prefix) }); at >= 0 {
				matches = append(matches, s.ledBy(at))
			}
		}
		if at := slices.IndexFunc(bundles, func(b *bundle) bool { return endsPath(b.path(), prefix) }); at >= 0 && len(matches) == 0 {
			return nil, bundles[at].incomplete(streams)
		}
		switch {
		case len(matches) == 1:
			return matches[0], nil
		case len(matches) > 1:
			return nil, &dump.Error{Cause: fmt.Sprintf("%d ports end in %s", len(matches), prefix), Advice: portAdvice(matches)}
		}
	}
	advice := "dump signals whose names end in tdata, tvalid and tlast"
	if len(streams) > 0 {
		advice = portAdvice(streams)
	}
	return nil, &dump.Error{Cause: fmt.Sprintf("the file has no signal %s_tdata", prefix), Advice: advice}
}

func (s stream) ledBy(at int) stream { return slices.Concat(s[at:at+1], s[:at], s[at+1:]) }

func portAdvice(streams []stream) string {
	candidates := make([]string, len(streams))
	for i, s := range streams {
		name := cmp.Or(s.direction(), "NAME")
		candidates[i] = fmt.Sprintf("%s (%d bits)", flag("axis", name+"="+s[0].path()), s[0].signals[data].width())
	}
	return "name the port that sends as tx and the one that receives as rx, from " + listOf(candidates)
}

func listOf(candidates []string) string {
	const most = 16
	if len(candidates) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(candidates[:most], ", "), len(candidates)-most)
	}
	return strings.Join(candidates, ", ")
}
