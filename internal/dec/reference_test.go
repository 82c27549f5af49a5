package dec_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/testenv"
)

// The layout that random conditions read. The header "judge" evaluates the same condition while decoding.
const referenceLayout = `
enum kind {
    0 PLAIN
    1 LONG
}
header h {
    at frame.data
    _ u7
    kind u1 as kind
    a u3
    b i5
    if kind == LONG {
        c u8
    }
    list u4[2]
    data rest
}
header judge {
    at h.data when %s
}`

// number is a value of the reference evaluator.
type number struct {
	state dec.State
	value int64
}

// fields are one frame's values, with one element of the list chosen.
type fields map[string]number

func referenceFields(frame sample, element int) fields {
	at := func(i int, extract func(byte) int64) number {
		if i >= len(frame.data) {
			return number{state: dec.UnknownValue}
		}
		return number{dec.Known, extract(frame.data[i])}
	}
	f := fields{
		"h.kind": at(0, func(b byte) int64 { return int64(b & 1) }),
		"h.a":    at(1, func(b byte) int64 { return int64(b >> 5) }),
		"h.b":    at(1, func(b byte) int64 { return int64(int8(b<<3) >> 3) }),
	}
	listAt := 2
	if kind := f["h.kind"]; kind.state == dec.UnknownValue || kind.value == 1 {
		f["h.c"], listAt = at(2, func(b byte) int64 { return int64(b) }), 3
	}
	f["h.list"] = at(listAt, func(b byte) int64 { return int64(b >> (4 - 4*element) & 15) })
	return f
}

// term is an expression with its text, written with no more brackets than precedence demands.
type term[F any] struct {
	text  string
	binds int
	eval  F
}

type (
	valueTerm = term[func(fields) number]
	truthTerm = term[func([]fields) dec.Truth]
)

func (t term[F]) under(binds int) string {
	if t.binds < binds {
		return "(" + t.text + ")"
	}
	return t.text
}

var referenceOperators = []struct {
	text  string
	binds int
	apply func(a, b int64) int64
}{
	{"|", 5, func(a, b int64) int64 { return a | b }},
	{"^", 6, func(a, b int64) int64 { return a ^ b }},
	{"&", 7, func(a, b int64) int64 { return a & b }},
	{"<<", 8, func(a, b int64) int64 { return a << b }},
	{">>", 8, func(a, b int64) int64 { return a >> b }},
	{"+", 9, func(a, b int64) int64 { return a + b }},
	{"-", 9, func(a, b int64) int64 { return a - b }},
	{"*", 10, func(a, b int64) int64 { return a * b }},
	{"/", 10, func(a, b int64) int64 { return a / b }},
	{"%", 10, func(a, b int64) int64 { return a % b }},
}

func combine(a, b number, apply func(a, b int64) number) number {
	switch {
	case a.state == dec.Absent || b.state == dec.Absent:
		return number{}
	case a.state == dec.UnknownValue || b.state == dec.UnknownValue:
		return number{state: dec.UnknownValue}
	}
	return apply(a.value, b.value)
}

func literal(n int64) valueTerm {
	return valueTerm{fmt.Sprint(n), 12, func(fields) number { return number{dec.Known, n} }}
}

// randomValue stays far from 64 bits, where arithmetic wraps.
func randomValue(random *rand.Rand, depth int) valueTerm {
	switch choice := random.IntN(8); {
	case choice == 0:
		return literal(random.Int64N(9))
	case depth == 0 || choice < 3:
		name := []string{"h.kind", "h.a", "h.b", "h.c", "h.list"}[random.IntN(5)]
		return valueTerm{name, 12, func(f fields) number { return f[name] }}
	case choice == 3:
		x := randomValue(random, depth-1)
		return valueTerm{"-" + x.under(11), 11, func(f fields) number { return number{x.eval(f).state, -x.eval(f).value} }}
	}
	op, a, b := referenceOperators[random.IntN(len(referenceOperators))], randomValue(random, depth-1), randomValue(random, depth-1)
	if op.binds == 8 || random.IntN(3) == 0 {
		b = literal(random.Int64N(9))
	}
	return valueTerm{a.under(op.binds) + " " + op.text + " " + b.under(op.binds+1), op.binds, func(f fields) number {
		return combine(a.eval(f), b.eval(f), func(a, b int64) number {
			if b == 0 && (op.text == "/" || op.text == "%") {
				return number{state: dec.UnknownValue}
			}
			return number{dec.Known, op.apply(a, b)}
		})
	}}
}

func randomComparison(random *rand.Rand) truthTerm {
	a, b := randomValue(random, 2), randomValue(random, 1)
	op := []string{"==", "!=", "<", "<=", ">", ">=", "in", "not in"}[random.IntN(8)]
	low, high, other := random.Int64N(4), 3+random.Int64N(4), random.Int64N(8)
	if op == "in" || op == "not in" {
		b = literal(0)
		b.text = fmt.Sprintf("{%d, %d..%d}", other, low, high)
	}
	return truthTerm{a.text + " " + op + " " + b.text, 4, func(elements []fields) dec.Truth {
		var results []number
		for _, f := range elements {
			results = append(results, combine(a.eval(f), b.eval(f), func(a, b int64) number {
				in := a == other || low <= a && a <= high
				if map[string]bool{"==": a == b, "!=": a != b, "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b, "in": in, "not in": !in}[op] {
					return number{dec.Known, 1}
				}
				return number{dec.Known, 0}
			}))
		}
		passes, fails := slices.Contains(results, number{dec.Known, 1}), slices.Contains(results, number{dec.Known, 0})
		switch needsAll := op == "!=" || op == "not in"; {
		case needsAll && fails:
			return dec.False
		case !needsAll && passes:
			return dec.True
		case slices.ContainsFunc(results, func(n number) bool { return n.state == dec.UnknownValue }):
			return dec.Unknown
		case passes:
			return dec.True
		}
		return dec.False
	}}
}

// In this order, && is the lesser of its sides, || the greater, and ! the mirror image.
var kleene = []dec.Truth{dec.False, dec.Unknown, dec.True}

func randomCondition(random *rand.Rand, depth int) truthTerm {
	choice := random.IntN(4)
	if depth == 0 || choice == 0 {
		return randomComparison(random)
	}
	a, b := randomCondition(random, depth-1), randomCondition(random, depth-1)
	rank := func(t truthTerm, f []fields) int { return slices.Index(kleene, t.eval(f)) }
	switch choice {
	case 1:
		return truthTerm{"!" + a.under(3), 3, func(f []fields) dec.Truth { return kleene[2-rank(a, f)] }}
	case 2:
		return truthTerm{a.under(2) + " && " + b.under(2), 2, func(f []fields) dec.Truth { return kleene[min(rank(a, f), rank(b, f))] }}
	}
	return truthTerm{a.text + " || " + b.text, 1, func(f []fields) dec.Truth { return kleene[max(rank(a, f), rank(b, f))] }}
}

func TestConditionsAgreeWithAReferenceEvaluator(t *testing.T) {
	testenv.Long(t)
	random, seen := rand.New(rand.NewPCG(5, 6)), map[dec.Truth]int{}
	for range 2000 {
		reference := randomCondition(random, 2)
		program, err := dec.Compile(testOptions, dec.Source{Text: fmt.Sprintf(referenceLayout, reference.text)})
		if list := diagnostics(t, err); len(list) > 0 {
			if !slices.ContainsFunc(list, func(d dec.Diagnostic) bool { return !strings.Contains(d.Message, "does not fit") }) {
				continue
			}
			t.Fatal(err)
		}
		decoder := program.NewDecoder(nil)
		bound, decided := condition(t, program, reference.text).Matcher(), condition(t, program, "judge").Matcher()
		for range 20 {
			data := binary.BigEndian.AppendUint32(nil, random.Uint32())
			frame := sample{data[:min(4, 1+random.IntN(8))], 4}
			want := reference.eval([]fields{referenceFields(frame, 0), referenceFields(frame, 1)})
			if p := frame.decode(decoder); bound.Eval(p) != want || decided.Eval(p) != want {
				t.Fatalf("%s on %x is %d, and %d while decoding; want %d", reference.text, frame.data, bound.Eval(p), decided.Eval(p), want)
			}
			seen[want]++
		}
	}
	if min(seen[dec.False], seen[dec.True], seen[dec.Unknown]) < 2000 {
		t.Errorf("too few cases of some result: %v", seen)
	}
}
