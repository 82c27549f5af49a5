package encode

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/check"
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Kind says which value of a setting counts.
type Kind uint8

// The kinds of setting.
const (
	SetHeader Kind = iota
	SetNumber
	SetText
	SetBytes
)

// Setting gives one field a value, or asks for a header.
type Setting struct {
	Path string
	Kind Kind
	// Number is the magnitude of a negative value.
	Number   uint64
	Negative bool
	Text     string
	Bytes    []byte
}

// HeaderName returns the name that the path starts with.
func (s Setting) HeaderName() string { return s.Path[:strings.IndexAny(s.Path+".", ".[")] }

// target is a setting with its names resolved.
type target struct {
	*Setting
	schema.Ref
}

// hinted makes an error that ends with advice, if there is any.
func hinted(advice, format string, args ...any) error {
	if advice != "" {
		advice = "; " + advice
	}
	return fmt.Errorf("%s%s", fmt.Sprintf(format, args...), advice)
}

// splitIndex reads NAME or NAME[N].
func splitIndex(word string) (name string, index int, err error) {
	name, rest, indexed := strings.Cut(word, "[")
	if !indexed {
		return name, schema.Every, nil
	}
	digits, closed := strings.CutSuffix(rest, "]")
	index, err = strconv.Atoi(digits)
	if err != nil || !closed || index < 0 || index >= maxHeaders {
		return "", 0, fmt.Errorf("%q needs an index from 0 to %d in its brackets", word, maxHeaders-1)
	}
	return name, index, nil
}

// targets resolves the paths of settings. They may start with a field of within, which may be nil.
func (e *Encoder) targets(settings []Setting) ([]target, error) {
	targets := make([]target, len(settings))
	for i := range settings {
		targets[i].Setting = &settings[i]
		if err := e.resolve(&targets[i]); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

func (e *Encoder) resolve(t *target) error {
	words := strings.Split(t.Setting.Path, ".")
	name, index, err := splitIndex(words[0])
	if err != nil {
		return err
	}
	h := e.schema.HeaderByName[name]
	switch {
	case h == nil:
		return e.noHeader(name)
	case h.Extern && t.Setting.Path != "frame.link_type":
		return fmt.Errorf("%s is not part of a packet's bytes, so it cannot be set", name)
	}
	t.Header, t.Index = h, index
	for _, word := range words[1:] {
		name, index, err = splitIndex(word)
		if err != nil {
			return err
		}
		if h == nil {
			return fmt.Errorf("%s has no part %q", t.Leaf().FullName(), name)
		}
		f := h.ByName[name]
		if f == nil {
			return hinted(diag.Suggest(name, slices.Collect(maps.Keys(h.ByName))), "%s has no field %q", h.Name, name)
		}
		if index != schema.Every && !f.Type.Array {
			return fmt.Errorf("%s is not an array", f.FullName())
		}
		t.Ref.Path, h = append(t.Ref.Path, schema.PathStep{Field: f, Index: index}), f.Type.Header
	}
	switch {
	case h == nil && t.Kind == SetHeader:
		return fmt.Errorf("%s is a field, and needs a value", t.Setting.Path)
	case h == nil || t.Kind == SetHeader:
		return nil
	case h.Sole() == nil:
		return fmt.Errorf("%s is a header, not a value; set its fields", t.Setting.Path)
	}
	t.Ref.Path = append(t.Ref.Path, schema.PathStep{Field: h.Sole(), Index: schema.Every})
	return nil
}

func (e *Encoder) noHeader(name string) error {
	return hinted(diag.Suggest(name, slices.Collect(maps.Keys(e.schema.HeaderByName))), "there is no header %q", name)
}

// convert gives a setting's value the form of a type. A whole array is given as its bytes.
func (s *Setting) convert(t schema.Type) (value, error) {
	if t.Numeric() && !t.Array {
		n, err := s.number(t)
		return number(n), err
	}
	data := s.Bytes
	switch {
	case s.Kind == SetText && !t.Array && (t.Kind == schema.Text || t.Kind == schema.Bytes):
		data = []byte(s.Text)
	case s.Kind == SetText && !t.Array:
		data = address(s.Text, t.Kind)
		if data == nil {
			return value{}, fmt.Errorf("%s: %q is not an address of type %s", s.Path, s.Text, t)
		}
	case s.Kind != SetBytes && t.Array:
		return value{}, fmt.Errorf("%s is an array; set its elements, as in %s[0]", s.Path, s.Path)
	case s.Kind != SetBytes:
		return value{}, fmt.Errorf("%s is %s, not a number", s.Path, t)
	}
	switch size := t.Bits / 8; {
	case t.Array && 8*len(data)%t.Bits != 0:
		return value{}, fmt.Errorf("%s: %d bytes are not a whole number of %s", s.Path, len(data), t.Elem())
	case !t.Array && size > 0 && (len(data) > size || len(data) < size && t.Kind != schema.Text && t.Kind != schema.Bytes):
		return value{}, fmt.Errorf("%s holds %d bytes, not %d", s.Path, size, len(data))
	}
	return value{state: layout.Known, data: data, num: uint64(8 * len(data) / t.Unit())}, nil
}

func address(text string, kind schema.Kind) []byte {
	if kind == schema.MAC {
		mac, _ := net.ParseMAC(text)
		return mac
	}
	addr, err := netip.ParseAddr(text)
	switch {
	case err != nil, kind == schema.IPv4 && !addr.Is4(), kind == schema.IPv6 && addr.Is4():
		return nil
	case kind == schema.GID:
		addr = netip.AddrFrom16(addr.As16())
	}
	return addr.AsSlice()
}

func (s *Setting) number(t schema.Type) (n uint64, err error) {
	n, negative := s.Number, s.Negative && s.Number != 0
	switch s.Kind {
	case SetBytes:
		return 0, fmt.Errorf("%s is a number, not bytes", s.Path)
	case SetText:
		n, err = s.named(t)
		if err != nil {
			return 0, err
		}
		negative = false
	}
	switch limits := t.Limits(); {
	case !negative && n <= limits.High:
		return n, nil
	case negative && n <= -limits.Low:
		return -n, nil
	case negative:
		return 0, fmt.Errorf("%s: -%d does not fit; it holds %d to %d", s.Path, n, int64(limits.Low), limits.High)
	default:
		return 0, fmt.Errorf("%s: %d does not fit; it holds %d to %d", s.Path, n, int64(limits.Low), limits.High)
	}
}

// named reads a number, a GUID, an enum's member, or flags joined by | or a comma.
func (s *Setting) named(t schema.Type) (n uint64, err error) {
	if digits := strings.ReplaceAll(s.Text, ":", ""); len(digits) == 16 && len(s.Text) > 16 {
		if n, err := strconv.ParseUint(digits, 16, 64); err == nil {
			return n, nil
		}
	}
	words := []string{s.Text}
	if slices.ContainsFunc(t.Enums, func(e *schema.Enum) bool { return e.Flags }) {
		words = strings.FieldsFunc(s.Text, func(r rune) bool { return strings.ContainsRune("|, ", r) })
	}
	for _, word := range words {
		part, _, ok := check.ParseNumber(word)
		for _, enum := range t.Enums {
			if !ok {
				part, ok = enum.Lookup(word)
			}
		}
		if !ok {
			return 0, s.noMember(t, word)
		}
		n |= part
	}
	return n, nil
}

func (s *Setting) noMember(t schema.Type, word string) error {
	if len(t.Enums) == 0 {
		return fmt.Errorf("%s: %q is not a number", s.Path, word)
	}
	var names []string
	for _, enum := range t.Enums {
		names = slices.AppendSeq(names, maps.Keys(enum.ByName))
	}
	return hinted(diag.Suggest(word, names), "%s: %s has no member %q", s.Path, t.Enums[0].Name, word)
}
