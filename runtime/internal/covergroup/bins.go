package covergroup

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

const (
	// defaultWord stands for all that no other bin of a point takes.
	defaultWord = "default"
	// maxAutomaticBits is the width of the widest field that gets a bin for each value.
	maxAutomaticBits = 8
	// maxExclusions bounds the named bins of one ignore or illegal, and the selections of a cross.
	maxExclusions = 1000
)

// binSpec is a bin as a script wrote it.
type binSpec struct {
	name   string
	kind   judge.BinKind
	values []starlark.Value
}

// text returns the bin's only value, if that is a string.
func (b binSpec) text() (string, bool) {
	if len(b.values) != 1 {
		return "", false
	}
	return starlark.AsString(b.values[0])
}

// plainText spells a string without its quotes, and any other value as Starlark does.
func plainText(v starlark.Value) string {
	text, isText := starlark.AsString(v)
	if !isText {
		return v.String()
	}
	return text
}

// declare notes the bins of one argument of point, which may be nil. A dict names them.
// Otherwise each element is an ordinary bin of its own, and what is ignored, or illegal, is one bin.
func (p *point) declare(arg starlark.Value, kind judge.BinKind) error {
	limit := MaxBins
	dict, named := arg.(*starlark.Dict)
	if named && kind != judge.OrdinaryBin {
		limit = maxExclusions
	}
	list, isList := arg.(starlark.Indexable)
	switch {
	case arg == nil:
		return nil
	case !named && kind != judge.OrdinaryBin:
		if starlark.Len(arg) == 0 {
			return nil
		}
		return p.declareBin(string(kind), kind, arg)
	case !named && (!isList || arg.Type() == "string"):
		return fmt.Errorf("bins: got %s, want a dict of names and values, a list or a range", arg.Type())
	case starlark.Len(arg) > limit:
		return fmt.Errorf("got %d bins, and the limit is %d; join values into ranges", starlark.Len(arg), limit)
	}
	var err error
	if named {
		for name, values := range dict.Entries() {
			err = errors.Join(err, p.declareBin(plainText(name), kind, values))
		}
		return err
	}
	for i := 0; i < list.Len() && err == nil; i++ {
		err = p.declareBin(plainText(list.Index(i)), kind, list.Index(i))
	}
	return err
}

func (p *point) declareBin(name string, kind judge.BinKind, values starlark.Value) error {
	if _, isTuple := values.(starlark.Tuple); isTuple {
		return fmt.Errorf(`the bin %s is a tuple; write a range as "1..64", and several values as a list`, name)
	}
	spec := binSpec{name, kind, starval.Items(values)}
	if len(spec.values) == 0 {
		return fmt.Errorf("the bin %s has no value", name)
	}
	p.declared = append(p.declared, spec)
	return nil
}

// domain is the values that an expression can have. It turns them into keys, which are ordered as unsigned numbers.
type domain struct {
	dec.Type
	least, most *big.Int
}

func newDomain(t dec.Type) domain {
	if t.Bits == 0 {
		t.Bits = 64
	}
	limits := t.Limits()
	d := domain{t, new(big.Int), new(big.Int).SetUint64(limits.High)}
	if t.Signed {
		d.least.SetInt64(int64(limits.Low))
	}
	return d
}

func (d *domain) key(number uint64) uint64 {
	if d.Signed {
		return number ^ 1<<63
	}
	return number
}

// automaticBins gives one for each member of an enum, or each value of a small field, and otherwise nil.
func (d *domain) automaticBins() (specs []binSpec) {
	seen := map[uint64]bool{}
	for _, enum := range d.Enums {
		for _, m := range enum.Members {
			value := starlark.MakeUint64(m.Value)
			if !enum.Flags && !seen[m.Value] && value.BigInt().Cmp(d.most) <= 0 {
				seen[m.Value] = true
				specs = append(specs, binSpec{name: m.Name, values: []starlark.Value{value}})
			}
		}
	}
	if specs != nil || d.Bits > maxAutomaticBits {
		return specs
	}
	for value := d.least.Int64(); value <= d.most.Int64(); value++ {
		specs = append(specs, binSpec{name: strconv.FormatInt(value, 10), values: []starlark.Value{starlark.MakeInt64(value)}})
	}
	return specs
}

// spans reads one value of a bin: a number, a range, or a text such as "SEND, 4..7, 1KB..". An error may come with a hint.
func (d *domain) spans(value starlark.Value) (spans []span, hint string, err error) {
	if text, isText := value.(starlark.String); isText {
		return d.parse(string(text))
	}
	steps, isRange := value.(starlark.Indexable)
	if !isRange || value.Type() != "range" {
		steps = starlark.Tuple{value}
	}
	count := steps.Len()
	if count == 0 {
		return nil, "", fmt.Errorf("%s is empty", value)
	}
	low, err := wholeNumber(steps.Index(0))
	if err != nil {
		return nil, "", err
	}
	high, _ := wholeNumber(steps.Index(count - 1)) // it is like the first
	if new(big.Int).Sub(high, low).Cmp(big.NewInt(int64(count-1))) != 0 {
		return nil, "write list(…) around it", fmt.Errorf("%s does not step by 1", value)
	}
	s, err := d.span(low, high)
	return []span{s}, "", err
}

func wholeNumber(value starlark.Value) (*big.Int, error) {
	switch value := value.(type) {
	case starlark.Int:
		return value.BigInt(), nil
	case starlark.Bool:
		if value {
			return big.NewInt(1), nil
		}
		return big.NewInt(0), nil
	case starlark.Float:
		n, err := starval.WholeNumber(value)
		if err == nil && starlark.Float(n) == value {
			return big.NewInt(n), nil
		}
	}
	return nil, fmt.Errorf("%s is no whole number, name or range", value)
}

func (d *domain) parse(text string) (spans []span, hint string, err error) {
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(part, "..")
		if !isRange {
			to = from
		}
		ends := []*big.Int{d.least, d.most}
		for i, word := range []string{strings.TrimSpace(from), strings.TrimSpace(to)} {
			if word == "" && isRange {
				continue
			}
			ends[i] = d.number(word)
			if ends[i] == nil {
				return nil, d.suggest(word), fmt.Errorf("%q is no number, and no name of a value", word)
			}
		}
		s, err := d.span(ends[0], ends[1])
		if err != nil {
			return nil, "", err
		}
		spans = append(spans, s)
	}
	return spans, "", nil
}

// number reads a constant as a condition spells it, or returns nil.
func (d *domain) number(word string) *big.Int {
	for _, enum := range d.Enums {
		value, found := enum.Lookup(word)
		if found {
			return new(big.Int).SetUint64(value)
		}
	}
	digits, negative := strings.CutPrefix(word, "-")
	value, ok := dec.ParseNumber(digits)
	if !ok {
		return nil
	}
	number := new(big.Int).SetUint64(value)
	if negative {
		number.Neg(number)
	}
	return number
}

func (d *domain) suggest(word string) string {
	var names []string
	for _, enum := range d.Enums {
		for _, m := range enum.Members {
			names = append(names, m.Name)
		}
	}
	hint := dec.Suggest(word, names)
	if hint == "" {
		return `write values such as "5", "1..64" or "4KB.."; for bins that are conditions, leave out the point's expression`
	}
	return hint
}

func (d *domain) span(low, high *big.Int) (span, error) {
	var keys [2]uint64
	for i, end := range []*big.Int{low, high} {
		if end.Cmp(d.least) < 0 || end.Cmp(d.most) > 0 {
			return span{}, fmt.Errorf("%s can never occur: the values run from %s to %s", end, d.least, d.most)
		}
		keys[i] = end.Uint64()
		if d.Signed {
			keys[i] = d.key(uint64(end.Int64()))
		}
	}
	if keys[0] > keys[1] {
		return span{}, fmt.Errorf("the range from %s to %s runs backwards", low, high)
	}
	return span{low: keys[0], high: keys[1]}, nil
}
