package stdlib

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// declarer gives scripts and tests the means to add to what the engine's options state.
func declarer(options statements) event.Declarer {
	return event.Declarer{
		Builtins: []string{"capture", "connect", "decode_as"},
		Keywords: []string{"capture", "connect", "apart", "decode_as"},
		New: func(trace event.Provenance) event.Declarations {
			return &runSettings{options: options, trace: trace, relied: map[string]bool{}}
		},
		Constants: captureConstants,
	}
}

// captureConstants offers conditions each setting of capture(), as capture.NAME.
func captureConstants(d event.Declarations) map[string]event.Constant {
	r, constants := d.(*runSettings), map[string]event.Constant{}
	for name, value := range r.fieldsOf(r.capture()) {
		constants["capture."+name] = event.Constant{Value: value, IsTime: name == "skew"}
	}
	return constants
}

// Declare implements event.Declarations.
func (r *runSettings) Declare(d event.Declaration) (starlark.Value, error) {
	party := &r.script
	if d.Outer {
		party = &r.test
	}
	var err error
	switch {
	case d.Name == "capture" && len(d.Args)+len(d.Kwargs) == 0:
		return captureValue{r}, nil
	case r.linked:
		err = errors.New("this declares something, so call it at the top level and not from a handler")
	case d.Keyword:
		err = r.declareKeyword(d)
	case d.Name == "capture":
		err = r.declareCapture(party, d)
	case d.Name == "connect":
		err = party.connect(d)
	default:
		a := assignment{read: d.Read}
		err = starlark.UnpackArgs(d.Name, d.Args, d.Kwargs, "name", &a.Protocol, "cond", &a.When)
		if err == nil {
			party.assignments = append(party.assignments, a)
		}
	}
	if err != nil && !strings.HasPrefix(err.Error(), d.Name+": ") {
		err = fmt.Errorf("%s: %w", d.Name, err)
	}
	return starlark.None, err
}

// declareKeyword makes the calls that an argument of verify, record or select stands for.
func (r *runSettings) declareKeyword(d event.Declaration) error {
	value := d.Args[0]
	d.Args, d.Keyword = nil, false
	if d.Name == "connect" || d.Name == "apart" {
		return r.test.connectAll(d, value)
	}
	dict, ok := value.(*starlark.Dict)
	if !ok {
		return fmt.Errorf("got %s, want a dict", value.Type())
	}
	for _, entry := range dict.Items() {
		if _, ok := entry[0].(starlark.String); !ok {
			return fmt.Errorf("the key %s is not a string", entry[0])
		}
		if d.Name == "capture" {
			d.Kwargs = []starlark.Tuple{entry}
		} else {
			d.Args = entry
		}
		if _, err := r.Declare(d); err != nil {
			return err
		}
	}
	return nil
}

func (s *statements) connectAll(d event.Declaration, value starlark.Value) error {
	errShape := errors.New("want a list of pairs, such as [(0x11, 0x12)]")
	pairs, ok := value.(starlark.Iterable)
	if !ok {
		return errShape
	}
	for item := range starlark.Elements(pairs) {
		pair, ok := item.(starlark.Sequence)
		if !ok || pair.Len() != 2 {
			return errShape
		}
		d.Args = append(slices.Collect(starlark.Elements(pair)), starlark.Bool(d.Name == "apart"))
		if err := s.connect(d); err != nil {
			return err
		}
	}
	return nil
}

func (s *statements) connect(d event.Declaration) error {
	var p Pair
	if err := starlark.UnpackArgs(d.Name, d.Args, d.Kwargs, "a", (*endpointArg)(&p.A), "b", (*endpointArg)(&p.B), "apart?", &p.Apart); err != nil {
		return err
	}
	return s.addPair(p)
}

type endpointArg Endpoint

// Unpack implements starlark.Unpacker.
func (e *endpointArg) Unpack(v starlark.Value) error {
	text, ok := starlark.AsString(v)
	if _, isInt := v.(starlark.Int); isInt {
		text = v.String()
	} else if !ok {
		return fmt.Errorf("got %s, want a QP number or a string", v.Type())
	}
	parsed, err := ParseEndpoint(text)
	*e = endpointArg(parsed)
	return err
}

func (r *runSettings) declareCapture(party *statements, d event.Declaration) error {
	if len(d.Args) > 0 {
		return errors.New("name each setting, as in capture(mtu = 1024)")
	}
	var mtu optional[int]
	var lossless, outOfOrder, exact, oneWay, sentOrder optional[bool]
	var skew skewArg
	err := starlark.UnpackArgs(d.Name, nil, d.Kwargs, "mtu??", &mtu, "lossless??", &lossless, "out_of_order??", &outOfOrder, "skew??", &skew,
		"exact??", &exact, "one_way??", &oneWay, "sent_order??", &sentOrder)
	if err != nil {
		return err
	}
	stated := Capture{
		Lossless: lossless.value, OutOfOrder: outOfOrder.value, Skew: skew.value, Exact: exact.value, OneWay: oneWay.value,
		SentOrder: sentOrder.value,
	}
	if mtu.value != nil {
		stated.MTU = *mtu.value
		if stated.MTU == 0 {
			return errMTU
		}
	}
	if err := stated.Check(); err != nil {
		return err
	}
	before := r.fieldsOf(r.capture())
	party.capture = stated.over(party.capture)
	after := r.fieldsOf(r.capture())
	for _, name := range slices.Sorted(maps.Keys(r.relied)) {
		if before[name].String() != after[name].String() {
			return fmt.Errorf("capture().%s has been read already; state it earlier, or name this script first", name)
		}
	}
	return nil
}

// optional is an argument that is nil unless it is given.
type optional[T int | bool] struct{ value *T }

// Unpack implements starlark.Unpacker.
func (o *optional[T]) Unpack(v starlark.Value) error {
	o.value = new(T)
	return starlark.UnpackArg(v, o.value)
}

// skewArg is a time, which may be a float so that 1.5 * ms works.
type skewArg struct{ value *time.Duration }

// Unpack implements starlark.Unpacker.
func (s *skewArg) Unpack(v starlark.Value) error {
	nanoseconds, ok := starlark.AsFloat(v)
	if !ok || math.IsNaN(nanoseconds) {
		return fmt.Errorf("got %s, want a time such as 2 * ms", v)
	}
	// Just out of range is enough for Check, and cannot overflow.
	s.value = new(time.Duration(max(-1, min(math.Round(nanoseconds), float64(maxSkew+1)))))
	return nil
}

func (r *runSettings) fieldsOf(s transport.Settings) starlark.StringDict {
	fields := starlark.StringDict{
		"mtu": starlark.None, "skew": starlark.MakeInt64(s.Skew),
		"lossless": starlark.Bool(s.Lossless), "out_of_order": starlark.Bool(s.OutOfOrder),
		"exact": starlark.Bool(s.Exact), "one_way": starlark.Bool(s.OneWay), "sent_order": starlark.Bool(s.SentOrder),
		"simulated": starlark.Bool(r.trace.Simulation != nil), "timed": starlark.Bool(!r.trace.Untimed()),
	}
	if s.MTU != 0 {
		fields["mtu"] = starlark.MakeInt(s.MTU)
	}
	return fields
}

// captureValue is the result of capture(). It reads the settings on use, so a handler sees what a later script stated.
type captureValue struct{ settings *runSettings }

func (captureValue) Type() string          { return "struct" }
func (captureValue) Freeze()               {}
func (captureValue) Truth() starlark.Bool  { return true }
func (captureValue) Hash() (uint32, error) { return 0, errors.New("this value cannot be hashed") }
func (c captureValue) AttrNames() []string { return c.settings.fieldsOf(c.settings.capture()).Keys() }

func (c captureValue) String() string {
	f := c.settings.fieldsOf(c.settings.capture())
	var settings []string
	for _, name := range f.Keys() {
		settings = append(settings, name+" = "+f[name].String())
	}
	return "struct(" + strings.Join(settings, ", ") + ")"
}

func (c captureValue) Attr(name string) (starlark.Value, error) {
	if c.settings.linked {
		return c.settings.fields[name], nil
	}
	value := c.settings.fieldsOf(c.settings.capture())[name]
	if value != nil {
		c.settings.relied[name] = true
	}
	return value, nil
}
