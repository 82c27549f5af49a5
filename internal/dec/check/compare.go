package check

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

var mirrored = map[string]string{"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

func (s scope) comparison(e *syntax.Expr) *schema.Expr {
	op, first, second := e.Text, e.Args[0], e.Args[1]
	if first.Kind == syntax.Infix && mirrored[first.Text] != "" {
		return s.fail(e.Span, "join two comparisons with &&", "comparisons do not chain")
	}
	// An enum name has a meaning only once the other side's type is known, and so has a fraction.
	if s.mayBeEnumName(first) && !s.mayBeEnumName(second) || isFraction(first) {
		op, first, second = mirrored[op], second, first
	}
	a := s.operand(first, nil)
	if a.Type.Kind == schema.Invalid && s.mayBeEnumName(second) {
		return a
	}
	b := s.operand(second, &a.Type)
	if a.Op == schema.Const && b.Op != schema.Const {
		op, a, b = mirrored[op], b, a
	}
	if b.Op == schema.Const && b.Type.Kind == schema.Text && s.isClock(a) {
		a, b = s.frameField("epoch", a.Pos.Span), s.date(b)
	}
	switch {
	case a.Type.Kind == schema.Invalid || b.Type.Kind == schema.Invalid:
		return s.node(schema.Equal, boolType, e.Span, a, b)
	case a.Type.Numeric() || b.Type.Numeric():
		if b.Patterns != nil {
			return s.mismatch(a, b)
		}
		return s.compareNumbers(e.Span, op, s.asNumber(a), s.asNumber(b))
	case op != "==" && op != "!=":
		return s.compareNumbers(e.Span, op, s.asNumber(a), s.asNumber(b))
	case b.Op == schema.Const:
		return s.match(e.Span, a, op == "!=", b)
	}
	x := s.node(schema.Equal, boolType, e.Span, a, b)
	x.Negate = op == "!="
	return x
}

func (s scope) mayBeEnumName(e *syntax.Expr) bool {
	if e.Kind != syntax.Name || s.header != nil && s.header.ByName[e.Text] != nil || s.HeaderByName[e.Text] != nil {
		return false
	}
	_, isAlias := s.Aliases[e.Text]
	return !isAlias && !s.isGiven(e.Text) && !bytes.ContainsRune([]byte(e.Text), '.') && e.Text != "remaining"
}

func (s scope) mismatch(subject, value *schema.Expr) *schema.Expr {
	hint := ""
	if value.Type.Kind == schema.Text && len(subject.Type.Enums) > 0 {
		hint = "write the name without quotes"
	}
	return s.fail(value.Pos.Span, hint, "%s is %s and cannot be compared with %s", subject.Pos.Text(), subject.Type, value.Pos.Text())
}

func (s scope) compareNumbers(span diag.Span, op string, a, b *schema.Expr) *schema.Expr {
	a, b = s.beside(span, a, b), s.beside(span, b, a)
	if a.Type.Kind == schema.Invalid || b.Type.Kind == schema.Invalid {
		return s.node(schema.Equal, boolType, span, a, b)
	}
	if b.Op == schema.Const && s.fitsSubject(b, a) {
		return s.compareWithConstant(span, op, a, b.Num)
	}
	switch op {
	case "<":
		return s.node(schema.Less, boolType, span, a, b)
	case "<=":
		return s.node(schema.AtMost, boolType, span, a, b)
	case ">":
		return s.node(schema.Less, boolType, span, b, a)
	case ">=":
		return s.node(schema.AtMost, boolType, span, b, a)
	}
	x := s.node(schema.Equal, boolType, span, a, b)
	x.Negate = op == "!="
	return x
}

// compareWithConstant turns every such comparison into one range test.
func (s scope) compareWithConstant(span diag.Span, op string, subject *schema.Expr, value uint64) *schema.Expr {
	r := subject.Type.Limits()
	if op == "<" && value == r.Low || op == ">" && value == r.High {
		return s.inRanges(span, subject, false)
	}
	switch op {
	case "<":
		r.High = value - 1
	case "<=":
		r.High = value
	case ">":
		r.Low = value + 1
	case ">=":
		r.Low = value
	default:
		r = schema.Range{Low: value, High: value}
	}
	return s.inRanges(span, subject, op == "!=", r)
}

func (s scope) inRanges(span diag.Span, subject *schema.Expr, negate bool, ranges ...schema.Range) *schema.Expr {
	x := s.node(schema.In, boolType, span, subject)
	x.Ranges, x.Negate = ranges, negate
	return x
}

func within(value *schema.Expr, t schema.Type) bool {
	limits, signed := t.Limits(), value.Type.Signed
	return !schema.Below(value.Num, signed, limits.Low, t.Signed) && !schema.Below(limits.High, t.Signed, value.Num, signed)
}

// fitsSubject reports whether subject can take a constant's value. For a field or a slice it must.
func (s scope) fitsSubject(value, subject *schema.Expr) bool {
	switch subject.Op {
	case schema.Load, schema.Element, schema.Number, schema.Layers:
		if value.Type.Kind == schema.Duration && subject.Type.Kind != schema.Duration {
			s.mismatch(subject, value)
			return false
		}
		if subject.Op == schema.Load && subject.Ref.Leaf().Computed() {
			return within(value, subject.Type)
		}
		return s.fits(value, subject.Type, subject.Pos.Text())
	}
	return within(value, subject.Type)
}

func (s scope) fits(value *schema.Expr, t schema.Type, name string) bool {
	if value.Op != schema.Const || value.Type.Kind == schema.Invalid || within(value, t) {
		return true
	}
	hint := fmt.Sprintf("it holds 0 to %#x", t.Limits().High)
	if t.Signed {
		hint = fmt.Sprintf("it holds %d to %d", int64(t.Limits().Low), t.Limits().High)
	}
	s.fail(value.Pos.Span, hint, "%s does not fit the %d bits of %s", value.Pos.Text(), t.Bits, name)
	return false
}

func (s scope) membership(e *syntax.Expr) *schema.Expr {
	subject, set, negate := s.operand(e.Args[0], nil), e.Args[1], e.Text == "not in"
	if set.Kind != syntax.Set {
		return s.fail(set.Span, "write {A, B, LOW..HIGH}", `a set must follow "in"`)
	}
	if subject.Type.Kind == schema.Invalid {
		return subject
	}
	var bounds [][2]*schema.Expr
	var patterns []*schema.Expr
	for _, item := range set.Args {
		ends := []*syntax.Expr{item}
		if item.Kind == syntax.Infix && item.Text == ".." {
			ends = item.Args
		}
		low, high := s.setItem(e.Span, ends[0], subject), s.setItem(e.Span, ends[len(ends)-1], subject)
		switch {
		case low.Type.Numeric() && high.Type.Numeric():
			bounds = append(bounds, [2]*schema.Expr{low, high})
		case low.Type.Kind == schema.Invalid || high.Type.Kind == schema.Invalid:
		case len(ends) == 2:
			s.fail(item.Span, "use a prefix such as 10.0.0.0/8", "only numbers form a range")
		default:
			patterns = append(patterns, low)
		}
	}
	switch {
	case patterns == nil && (bounds != nil || subject.Type.Numeric()):
		subject = s.asNumber(subject)
		return s.inRanges(e.Span, subject, negate, s.ranges(subject, bounds)...)
	case patterns != nil && subject.Type.Numeric():
		return s.mismatch(subject, patterns[0])
	case bounds != nil:
		return s.mismatch(subject, bounds[0][0])
	}
	return s.match(e.Span, subject, negate, patterns...)
}

func (s scope) setItem(whole diag.Span, e *syntax.Expr, subject *schema.Expr) *schema.Expr {
	item := s.beside(whole, s.operand(e, &subject.Type), subject)
	if item.Op != schema.Const {
		return s.fail(e.Span, "compare with == instead", "a set holds only constants")
	}
	return item
}

// ranges sorts and merges a set's items.
func (s scope) ranges(subject *schema.Expr, bounds [][2]*schema.Expr) []schema.Range {
	if subject.Type.Kind == schema.Invalid {
		return nil
	}
	limits := subject.Type.Limits()
	var list []schema.Range
	for _, b := range bounds {
		low, high := b[0], b[1]
		lowFits, highFits := s.fitsSubject(low, subject), s.fitsSubject(high, subject)
		switch signed := subject.Type.Signed; {
		case schema.Below(high.Num, high.Type.Signed, low.Num, low.Type.Signed):
			s.fail(low.Pos.To(high.Pos.Span), "put the lower end first", "the range is empty")
		case schema.Below(high.Num, high.Type.Signed, limits.Low, signed), schema.Below(limits.High, signed, low.Num, low.Type.Signed):
		default:
			r := limits
			if lowFits {
				r.Low = low.Num
			}
			if highFits {
				r.High = high.Num
			}
			list = append(list, r)
		}
	}
	// Counting from the type's least value orders signed and unsigned ranges alike.
	slices.SortFunc(list, func(a, b schema.Range) int {
		if a.Low-limits.Low < b.Low-limits.Low {
			return -1
		}
		return int(min(a.Low-b.Low, 1))
	})
	var merged []schema.Range
	for _, r := range list {
		last := len(merged) - 1
		if last < 0 || r.Low-limits.Low > merged[last].High-limits.Low && r.Low-merged[last].High > 1 {
			merged = append(merged, r)
		} else if r.High-limits.Low > merged[last].High-limits.Low {
			merged[last].High = r.High
		}
	}
	return merged
}

var v4InV6 = []byte{10: 0xff, 11: 0xff}

func (s scope) match(span diag.Span, subject *schema.Expr, negate bool, literals ...*schema.Expr) *schema.Expr {
	x := s.node(schema.Match, boolType, span, subject)
	x.Negate = negate
	t := subject.Type
	for _, literal := range literals {
		pattern := literal.Patterns[0]
		if literal.Type.Kind == schema.IPv4 && t.IsAddress() && t.Kind != schema.IPv4 {
			// A GID or an IPv6 address holds an IPv4 address in mapped form.
			mapped := schema.Pattern{Bytes: slices.Concat(v4InV6, pattern.Bytes)}
			if pattern.Care != nil {
				mapped.Care = slices.Concat(bytes.Repeat([]byte{0xff}, len(v4InV6)), pattern.Care)
			}
			x.Patterns = append(x.Patterns, mapped, pattern)
			continue
		}
		switch size := t.Bits / 8; {
		case literal.Type.Kind == schema.Text && t.Kind != schema.Text && t.Kind != schema.Bytes:
			return s.fail(literal.Pos.Span, "write it without quotes", "%s is %s, not text", subject.Pos.Text(), t)
		case size > 0 && (len(pattern.Bytes) > size || len(pattern.Bytes) < size && t.Kind != schema.Text):
			return s.fail(literal.Pos.Span, "", "%s is %d bytes long, but %s has %d", literal.Pos.Text(), len(pattern.Bytes), subject.Pos.Text(), size)
		}
		x.Patterns = append(x.Patterns, pattern)
	}
	return x
}

func (s scope) search(e *syntax.Expr) *schema.Expr {
	x := s.node(schema.Contains, boolType, e.Span, s.bytesValue(e.Args[0]))
	needle := s.operand(e.Args[1], nil)
	switch {
	case needle.Type.Kind == schema.Invalid:
		return needle
	case needle.Op != schema.Const || needle.Patterns == nil:
		return s.fail(needle.Pos.Span, `write "text" or x"dead??ef"`, "%q needs a constant on its right", e.Text)
	case e.Text == "contains":
		x.Patterns = needle.Patterns
		return x
	}
	var err error
	x.Regexp, err = regexp.Compile(string(needle.Bytes))
	if err != nil {
		return s.fail(needle.Pos.Span, "", "%v", err)
	}
	return x
}
