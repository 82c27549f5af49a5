package check

import (
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/schema"
)

// componentsOf returns the flags that name a mask's bits after the fields of h.
// They stay empty until nameComponents runs, since h may not be laid out yet.
func (c *checker) componentsOf(h *schema.Header) *schema.Enum {
	if c.components[h] == nil {
		c.components[h] = &schema.Enum{
			Name: h.Name, Doc: "The fields of " + h.Name, Pos: h.Pos, Flags: true,
			ByValue: map[uint64]*schema.Member{}, ByName: map[string]*schema.Member{},
		}
		c.nameComponents(h)
	}
	return c.components[h]
}

func (c *checker) nameComponents(h *schema.Header) {
	if c.laidOut {
		addComponents(c.components[h], []*schema.Header{h}, 0)
	}
}

// addComponents adds the marked fields of the last header of path, whose bits start at base.
func addComponents(e *schema.Enum, path []*schema.Header, base int) {
	h := path[len(path)-1]
	for _, f := range h.Fields {
		for _, def := range f.Defs {
			bit, inner := base+def.MaskBit, def.Type.Header
			if def.MaskBit < 0 || bit > 63 || slices.Contains(path, inner) {
				continue
			}
			if inner != nil && inner.Masked {
				addComponents(e, append(path, inner), bit)
				continue
			}
			name := strings.ToUpper(f.Name)
			if old := e.ByName[name]; old != nil && old.Value != uint64(bit) {
				name = strings.ToUpper(h.Name) + "_" + name
			}
			if e.ByName[name] != nil {
				continue
			}
			member := &schema.Member{Name: name, Doc: def.Doc, Value: uint64(bit)}
			e.ByName[name] = member
			// Of the fields that share a bit, the first gives its name to the display.
			if e.ByValue[member.Value] == nil {
				e.Members, e.ByValue[member.Value] = append(e.Members, member), member
			}
		}
	}
}
