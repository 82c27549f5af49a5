package expr

import (
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// customField reads frame.custom or frame.custom_faulty. The shape decides both, so that
// a rule on them makes no tracker assemble events to which no custom decoder applies.
func customField(f *schema.Field, s *layout.Shape) Operand {
	holds, unknown := s.HasCustom(), s.MayHaveCustom()
	if f.Name == "custom_faulty" {
		holds, unknown = s.CustomIsMalformed(), unknown || holds && s.Truncated
	}
	if unknown && !holds {
		return lacking[layout.Unknown]
	}
	return Constant(layout.Bit(holds))
}
