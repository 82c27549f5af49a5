// Package fields is how trackers read and write headers, which a user's decoder may have replaced.
package fields

import (
	"cmp"
	"fmt"

	"github.com/ibscript/ibscript/internal/dec"
)

// Finder looks up fields, and remembers the first that is missing.
type Finder struct {
	Program *dec.Program
	// For names what the tracker makes, in the plural: "transactions".
	For string
	Err error
}

// Field returns a header's field, or nil after setting Err.
func (f *Finder) Field(header, name string) *dec.Field {
	field := f.Program.Header(header).ByName[name]
	if field == nil && f.Err == nil {
		f.Err = fmt.Errorf("%s need the field %s.%s: keep it in the decoder that replaces %[2]s", f.For, header, name)
	}
	return field
}

// Getter returns what reads a header's field from packets, or nil after setting Err.
func (f *Finder) Getter(header, name string) *dec.Getter {
	if f.Field(header, name) == nil {
		return nil
	}
	e, err := f.Program.Expr(dec.Plain(f.For, header+"."+name))
	if err != nil {
		f.Err = cmp.Or(f.Err, err)
		return nil
	}
	return e.Getter()
}
