package encode

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/codec"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// group is a header with all that it embeds.
type group struct {
	paths map[*schema.Header][]*schema.Field // the shortest way to each
	edges []edge
}

// edge is a header that can be laid over a field of a group.
type edge struct {
	field *schema.Field
	child *schema.Header
}

func groupOf(h *schema.Header) group {
	g := group{paths: map[*schema.Header][]*schema.Field{h: nil}}
	for queue := []*schema.Header{h}; len(queue) > 0; queue = queue[1:] {
		for _, f := range queue[0].Fields {
			inner := f.Type.Header
			if _, seen := g.paths[inner]; inner != nil && !seen {
				g.paths[inner] = append(slices.Clip(g.paths[queue[0]]), f)
				queue = append(queue, inner)
			}
			if f.Site == nil {
				continue
			}
			for _, a := range f.Site.All {
				if next := (edge{f, a.Header}); !slices.Contains(g.edges, next) {
					g.edges = append(g.edges, next)
				}
			}
		}
	}
	return g
}

// route is a chain of attachments, known by its last.
type route struct {
	edge
	before  *route
	covered uint64 // the wanted headers that it holds
	cost    int
}

// routeError is a failure that another route may avoid.
type routeError struct{ error }

// wantedBy lists the headers that the targets name, one that is stacked as often as its indexes need.
func (e *Encoder) wantedBy(root *schema.Header, targets []target) ([]*schema.Header, error) {
	var wanted []*schema.Header
	have := map[*schema.Header]int{}
	for _, t := range targets {
		h, need := t.Header, 1
		if !root.Reach.Has(h) {
			return nil, fmt.Errorf("%s does not lie in a %s; encode it alone, and give its bytes to the field that carries it", h.Name, root.Name)
		}
		if len(h.Attachments) > 0 && !slices.ContainsFunc(h.Attachments, func(a *schema.Attachment) bool { return a.Each != nil }) {
			need = min(max(1, t.Index+1), codec.MaxSelfNesting)
		}
		for ; have[h] < need; have[h]++ {
			wanted = append(wanted, h)
		}
	}
	if len(wanted) > 64 {
		return nil, fmt.Errorf("%d headers are named, and a packet takes at most 64", len(wanted))
	}
	return wanted, nil
}

// routesFrom returns the routes that hold the most wanted headers, the cheapest first. There is always one.
func (e *Encoder) routesFrom(start *schema.Header, wanted []*schema.Header, prefer []string) []*route {
	const mostRemembered = 1024
	key := []byte(start.Name + " " + strings.Join(prefer, ","))
	for _, h := range wanted {
		key = strconv.AppendInt(append(key, ' '), int64(h.ID), 10)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	routes := e.routes[string(key)]
	if routes == nil {
		if len(e.routes) == mostRemembered {
			clear(e.routes)
		}
		routes = e.search(start, wanted, prefer)
		e.routes[string(key)] = routes
	}
	return routes
}

func (e *Encoder) search(start *schema.Header, wanted []*schema.Header, prefer []string) (best []*route) {
	const mostRoutes, mostSteps = 8, 20_000
	type state struct {
		header  *schema.Header
		covered uint64
	}
	visits := map[state]int{}
	queue := []*route{{edge: edge{child: start}, covered: e.cover(0, start, wanted)}}
	for steps := 0; len(queue) > 0 && steps < mostSteps; steps++ {
		r := queue[0]
		queue = queue[1:]
		at := state{r.child, r.covered}
		visits[at]++
		if visits[at] > mostRoutes {
			continue
		}
		switch n := bits.OnesCount64(r.covered); {
		case best == nil || n > bits.OnesCount64(best[0].covered):
			best = []*route{r}
		case n == bits.OnesCount64(best[0].covered) && r.covered != r.before.covered && len(best) < mostRoutes:
			best = append(best, r)
		}
		var missing schema.Set
		for i, h := range wanted {
			if r.covered>>i&1 == 0 {
				missing.Add(h)
			}
		}
		for _, next := range e.groups[r.child.ID].edges {
			if !next.child.Reach.Meets(missing) {
				continue
			}
			if cost, ok := price(r, next.child, missing, wanted, prefer); ok {
				longer := &route{next, r, e.cover(r.covered, next.child, wanted), r.cost + cost}
				place, _ := slices.BinarySearchFunc(queue, longer.cost, func(r *route, cost int) int { return 2*(r.cost-cost) - 1 })
				queue = slices.Insert(queue, place, longer)
			}
		}
	}
	return best
}

// cover adds one instance of each wanted header that lies in h's group.
func (e *Encoder) cover(covered uint64, h *schema.Header, wanted []*schema.Header) uint64 {
	before := covered
	for i, w := range wanted {
		_, inside := e.groups[h.ID].paths[w]
		if inside && (!slices.Contains(wanted[:i], w) || before>>lastIndex(wanted[:i], w)&1 != 0) {
			covered |= 1 << i
		}
	}
	return covered
}

func lastIndex(headers []*schema.Header, h *schema.Header) int {
	i := len(headers) - 1
	for headers[i] != h {
		i--
	}
	return i
}

// price favours headers that are named or preferred, and the preferred ones in their order with none left out.
// It refuses a tunnel that nobody asked for.
func price(from *route, child *schema.Header, missing schema.Set, wanted []*schema.Header, prefer []string) (cost int, ok bool) {
	const skipped, unasked = 10, 100
	rank, parentRank := slices.Index(prefer, child.Name), slices.Index(prefer, from.child.Name)
	switch {
	case child == from.child && !missing.Has(child):
		return 0, false
	case rank >= 0:
		return 1 + skipped*max(0, rank-parentRank-1), parentRank >= 0 || from.before == nil || slices.Contains(wanted, from.child)
	case from.child.Extern:
		cost = skipped * len(prefer) // a dump's frame may start with any header
	}
	if missing.Has(child) {
		return cost + 1, true
	}
	return cost + unasked, true
}

// follow makes the headers of a route below its start, and returns the last.
func (d *draft) follow(start *node, r *route) *node {
	if r.before == nil {
		return start
	}
	owner := d.embedded(d.follow(start, r.before), r.field.Header)
	return d.child(owner.cell(r.field), r.child, 0, true)
}

// embedded returns the instance of h within a group, and makes it if need be.
func (d *draft) embedded(n *node, h *schema.Header) *node {
	for _, f := range d.groups[n.header.ID].paths[h] {
		n = d.child(n.cell(f), f.Type.Header, 0, true)
	}
	return n
}

// graft adds the wanted headers that are not on the route: embedded ones, and those on other byte fields.
func (d *draft) graft(wanted []*schema.Header, prefer []string) error {
	for _, h := range wanted {
		if len(d.instances[h]) > 0 || d.embed(h) {
			continue
		}
		if !d.branchOff(h, prefer) || len(d.instances[h]) == 0 && !d.embed(h) {
			var others []string
			for _, n := range d.nodes {
				if n.header != h && slices.Contains(wanted, n.header) && !n.header.Extern {
					others = append(others, n.header.Name)
				}
			}
			return routeError{fmt.Errorf("%s has no place in a packet with %s", h.Name, strings.Join(others, ", "))}
		}
	}
	return nil
}

func (d *draft) embed(h *schema.Header) bool {
	for _, n := range slices.Backward(d.nodes) {
		if _, inside := d.groups[n.header.ID].paths[h]; inside {
			d.embedded(n, h)
			return true
		}
	}
	return false
}

func (d *draft) branchOff(h *schema.Header, prefer []string) bool {
	for _, n := range slices.Backward(d.nodes) {
		for _, r := range d.routesFrom(n.header, []*schema.Header{h}, prefer) {
			if r.before != nil && d.isFree(n, r) {
				d.follow(n, r)
				return true
			}
		}
	}
	return false
}

// isFree reports whether no other header lies where a route from n begins.
func (d *draft) isFree(n *node, r *route) bool {
	for r.before.before != nil {
		r = r.before
	}
	for _, f := range append(slices.Clip(d.groups[n.header.ID].paths[r.field.Header]), r.field) {
		children := n.cell(f).children
		if len(children) == 0 {
			return true
		}
		n = children[0]
	}
	return false
}
