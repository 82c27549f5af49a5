package stdlib_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/stdlib"
)

// sample returns a random setting for a field of fixed width, and the condition that it was read back.
func sample(random *rand.Rand, f *dec.Field) (s dec.Setting, cond string, ok bool) {
	def := f.Defs[random.IntN(len(f.Defs))]
	t := def.Type
	s.Path = f.FullName()
	if t.Array {
		s.Path += "[0]"
	}
	switch {
	case def.Computed || t.Kind == dec.KindHeader || t.Bits == 0:
		return s, "", false
	case t.Numeric():
		// Only the positive half of a signed field, whose sign lang's own tests cover.
		s.Kind, s.Number = dec.SetNumber, random.Uint64()&t.Limits().High
		if t.Bits > 16 && isLength(f) {
			s.Number &= 0xff
		}
		return s, fmt.Sprintf("%s == %d", s.Path, s.Number), true
	}
	s.Kind, s.Bytes = dec.SetBytes, make([]byte, t.Bits/8)
	for i := range s.Bytes {
		s.Bytes[i] = byte(1 + random.IntN(255))
	}
	// Another branch may give the field more bytes.
	return s, fmt.Sprintf(`%s[0:%d] == x"%x"`, s.Path, len(s.Bytes), s.Bytes), true
}

// isLength reports whether the length of another field reads f.
func isLength(f *dec.Field) (found bool) {
	for _, other := range f.Header.Fields {
		for _, def := range other.Defs {
			def.Count.Visit(func(e *schema.Expr) { found = found || e.Ref != nil && e.Ref.Leaf() == f })
		}
	}
	return found
}

// needsContext reports whether the way to a field has a branch that a header built alone cannot decide:
// one that reads another header, or a part of a byte string.
func needsContext(steps []*schema.Step, f *dec.Field, undecidable bool) bool {
	return slices.ContainsFunc(steps, func(s *schema.Step) bool {
		inner := undecidable || readsContext(s.Cond)
		here := slices.ContainsFunc(s.Defs, func(def *schema.Def) bool { return def.Field == f })
		return here && undecidable || needsContext(s.Then, f, inner) || needsContext(s.Else, f, inner)
	})
}

func readsContext(cond *schema.Expr) (found bool) {
	cond.Visit(func(e *schema.Expr) {
		switch {
		case e.Op == schema.Slice, e.Ref != nil && !e.Ref.Local:
			found = true
		case e.Op == schema.Load:
			found = found || readsContext(e.Ref.Leaf().Defs[0].Let)
		}
	})
	return found
}

func variesInLength(f *dec.Field) bool {
	for _, def := range f.Defs {
		if def.Type.Bits == 0 && !def.Computed {
			return true
		}
	}
	return false
}

// alone gives a header a link type of its own, as the field alone.inner.
func alone(header string) *dec.Program {
	text := fmt.Sprintf("header alone {\nat frame.data when link_type == 147\ninner %s\n}", header)
	return must(program().Extend(dec.Source{Name: "alone.dec", Text: text}))
}

func TestALengthThatIsSetPadsContentsThatAreNot(t *testing.T) {
	data := must(alone("srp_cmd").Build([]dec.Setting{{Path: "alone.inner.additional_cdb_words", Kind: dec.SetNumber, Number: 3}})).Data
	// SRP: 32 bytes with the type, which this header leaves out, then a CDB of 16 bytes and 3 words.
	if want := 31 + 16 + 3*4; len(data) != want {
		t.Errorf("got %d bytes, want %d", len(data), want)
	}
	// Here the payload's length also reads total_length, which measures the payload.
	if _, err := program().Build([]dec.Setting{{Path: "ip.ihl", Kind: dec.SetNumber}}, stdlib.Carriers()...); err != nil {
		t.Error(err)
	}
}

// TestEveryLayoutRoundTrips sets each field alone, and then several together. A header that lies
// in no frame is built under a link type of its own.
func TestEveryLayoutRoundTrips(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for _, h := range testenv.Sample(program().Headers(), 6) {
		// A grant is known by all its fields, and laid out by them. The tests of nccl.star read each layout.
		if h.Extern || h.Name == "nccl_cts" {
			continue
		}
		p := program()
		encode := func(list []dec.Setting) (dec.Built, error) { return p.Build(list, stdlib.Carriers()...) }
		// Some headers are known by their contents, which random values would spoil.
		isAlone := !p.Header("frame").Reach.Has(h) || strings.HasPrefix(h.Name, "srp_login") || slices.Contains([]string{"rpcrdma_cm", "uet", "trim"}, h.Name)
		if isAlone {
			p = alone(h.Name)
			encode = func(list []dec.Setting) (dec.Built, error) {
				list = slices.Clone(list)
				for i := range list {
					list[i].Path = "alone.inner" + strings.TrimPrefix(list[i].Path, h.Name)
				}
				return p.Build(list)
			}
		}
		roundTrip := func(list []dec.Setting, conds ...string) error {
			b, err := encode(list)
			if err != nil {
				return err
			}
			if i := slices.IndexFunc(newFields(p, conds...).of(asFrame(b)), func(v string) bool { return v != "1" }); i >= 0 {
				t.Errorf("%v gave %x, where this is not true: %s", list, b.Data, conds[i])
			}
			return nil
		}
		if err := roundTrip([]dec.Setting{{Path: h.Name}}, "has("+h.Name+")", "!frame.malformed", "!frame.truncated"); err != nil {
			t.Errorf("%s: %v", h.Name, err)
		}
		for range 2 {
			var list []dec.Setting
			var conds []string
			for _, f := range h.Fields {
				s, cond, ok := sample(random, f)
				if !ok {
					continue
				}
				// MRC's timestamp depends on a bit that the BTH reserves, which the builder cannot set.
				excused := (isAlone || h.Name == "mrc_write") && needsContext(h.Body, f, false)
				if err := roundTrip([]dec.Setting{s}, cond); err != nil && !excused {
					t.Errorf("%s: %v", cond, err)
				}
				// Fields of exclusive branches are refused together. Bytes are written as given, even where another setting states more.
				if f.Defs[0].Default == nil && !variesInLength(f) && roundTrip(append(list, s), append(conds, cond)...) == nil {
					list, conds = append(list, s), append(conds, cond)
				}
			}
		}
	}
}

// TestRandomSettings mixes fields of any headers. Most mixes are refused; none may panic, and an
// edit that sets nothing changes nothing.
func TestRandomSettings(t *testing.T) {
	testenv.Long(t)
	random := rand.New(rand.NewPCG(3, 4))
	var all []*dec.Field
	for _, h := range program().Headers() {
		if !h.Extern {
			all = append(all, h.Fields...)
		}
	}
	mix := func(from []*dec.Field) (list []dec.Setting) {
		for range 1 + random.IntN(3) {
			f := from[random.IntN(len(from))]
			s := dec.Setting{Path: f.FullName(), Kind: dec.SetBytes, Bytes: make([]byte, random.IntN(20))}
			if f.Type.Numeric() {
				s.Kind, s.Number = dec.SetNumber, random.Uint64()&f.Type.Limits().High>>random.IntN(16)
			}
			list = append(list, s)
		}
		return list
	}
	decoder, built := newFields(program()), 0
	for range 800 {
		list := mix(all)
		b, err := program().Build(list, stdlib.Carriers()...)
		if err != nil {
			continue
		}
		built++
		b.Data = b.Data[:len(b.Data)-random.IntN(2)*random.IntN(len(b.Data)+1)]
		if same, err := program().Edit(b, nil, true); err != nil || !slices.Equal(same.Data, b.Data) {
			t.Fatalf("%v: an empty edit gave %x, %v", list, same.Data, err)
		}
		var present []*dec.Field
		for _, inst := range decoder.decode(asFrame(b)).Shape.Instances {
			present = append(present, inst.Header.Fields...)
		}
		for range 5 {
			_, _ = program().Edit(b, mix(present), true)
		}
	}
	if built < 100 {
		t.Errorf("only %d mixes were built", built)
	}
}
