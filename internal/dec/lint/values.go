package lint

import (
	"cmp"
	"math"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/schema"
)

// values is what a field may still be: a number in one of the sorted ranges, or absent.
type values struct {
	ranges []schema.Range
	absent bool
}

var (
	no  = values{ranges: []schema.Range{{}}}
	yes = values{ranges: []schema.Range{{Low: 1, High: 1}}}
)

func truthValue(truth bool) values {
	if truth {
		return yes
	}
	return no
}

// numbers orders ranges as unsigned, which splits a signed one that spans zero.
func numbers(ranges ...schema.Range) (v values) {
	for _, r := range ranges {
		if r.Low > r.High {
			v.ranges = append(v.ranges, schema.Range{High: r.High})
			r.High = math.MaxUint64
		}
		v.ranges = append(v.ranges, r)
	}
	slices.SortFunc(v.ranges, func(a, b schema.Range) int { return cmp.Compare(a.Low, b.Low) })
	return v
}

func (v values) empty() bool { return len(v.ranges) == 0 && !v.absent }

func (v values) has(n uint64) bool {
	return slices.ContainsFunc(v.ranges, func(r schema.Range) bool { return r.Low <= n && n <= r.High })
}

func (v values) and(other values) values {
	both := values{absent: v.absent && other.absent}
	for a, b := v.ranges, other.ranges; len(a) > 0 && len(b) > 0; {
		if r := (schema.Range{Low: max(a[0].Low, b[0].Low), High: min(a[0].High, b[0].High)}); r.Low <= r.High {
			both.ranges = append(both.ranges, r)
		}
		if a[0].High < b[0].High {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return both
}

func (v values) not() values {
	rest, next := values{absent: !v.absent}, uint64(0)
	for _, r := range v.ranges {
		if r.Low > next {
			rest.ranges = append(rest.ranges, schema.Range{Low: next, High: r.Low - 1})
		}
		if r.High == math.MaxUint64 {
			return rest
		}
		next = max(next, r.High+1)
	}
	rest.ranges = append(rest.ranges, schema.Range{Low: next, High: math.MaxUint64})
	return rest
}

// fact narrows one field or expression. It links to the facts before it, so cases share their past.
type fact struct {
	key    string
	values values
	before *fact
}

// packets is one case: all packets that agree with some facts.
type packets struct {
	facts *fact
	// vague means that a test was not understood, so there may be no such packet after all.
	vague bool
}

// cases is a union. It may hold too many packets but never too few, so an empty one is a proof.
type cases []packets

// maxCases bounds the work on a condition with many alternatives.
const maxCases = 256

var anything = cases{{}}

func (c cases) or(other cases) cases {
	if len(c)+len(other) > maxCases {
		return cases{{vague: true}}
	}
	return slices.Concat(c, other)
}

// certain reports whether some packet surely lies in the union.
func (c cases) certain() bool {
	return slices.ContainsFunc(c, func(p packets) bool { return !p.vague })
}

func (c cases) blurred() (out cases) {
	for _, p := range c {
		out = append(out, packets{p.facts, true})
	}
	return out
}

// narrow keeps the packets in which key has one of the values.
func (c cases) narrow(key string, v values) (out cases) {
	for _, p := range c {
		left := v
		for f := p.facts; f != nil; f = f.before {
			if f.key == key {
				left = v.and(f.values)
				break
			}
		}
		if !left.empty() {
			out = append(out, packets{&fact{key, left, p.facts}, p.vague})
		}
	}
	return out
}
