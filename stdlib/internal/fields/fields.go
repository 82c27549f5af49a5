// Package fields finds what a tracker needs in headers that a user's decoder may have replaced.
package fields

import (
	"fmt"

	"github.com/ibscript/ibscript/lang"
)

// Finder looks up fields, and remembers the first that is missing.
type Finder struct {
	Program *lang.Program
	// For names what the tracker makes, in the plural: "transactions".
	For string
	Err error
}

// Field returns a header's field, or nil after setting Err.
func (f *Finder) Field(header, name string) *lang.Field {
	field := f.Program.Header(header).ByName[name]
	if field == nil && f.Err == nil {
		f.Err = fmt.Errorf("%s need the field %s.%s: keep it in the decoder that replaces %[2]s", f.For, header, name)
	}
	return field
}
