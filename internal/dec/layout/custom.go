package layout

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec/schema"
)

// An event also holds parts of the lower events that it is made of. Its own data is what its level's header carries.

// heading returns the header of the event's level, or nil for a packet.
func (s *Shape) heading() (top *schema.Header) {
	if s.family == nil {
		return nil
	}
	for _, h := range s.family.externs {
		heads := s.Supplied&h.ExternBit != 0 && h.Level != nil && h.Level.Header == h
		if heads && (top == nil || h.Level.Encloses(top.Level)) {
			top = h
		}
	}
	return top
}

// customWithin reports whether an instance is, or lies in, a custom header over the data of root.
func (s *Shape) customWithin(root *schema.Header, instance int32) bool {
	custom := false
	for ; instance != None; instance = s.Instances[instance].Parent {
		inst := &s.Instances[instance]
		if inst.IsRoot() {
			return custom && inst.Header == root
		}
		custom = custom || inst.Header.Custom()
	}
	return false
}

// HasContents reports whether any header lies over the event's own data.
func (s *Shape) HasContents() bool {
	root := s.heading()
	return slices.ContainsFunc(s.Instances, func(inst Instance) bool {
		return !inst.IsRoot() && s.Instances[inst.Parent].IsRoot() && s.Instances[inst.Parent].Header == root
	})
}

// HasCustom reports whether a custom header lies over the event's own data.
func (s *Shape) HasCustom() bool {
	root := s.heading()
	for i := range s.Instances {
		if root != nil && s.customWithin(root, int32(i)) {
			return true
		}
	}
	return false
}

// MayHaveCustom reports whether the capture lacks what decides that.
func (s *Shape) MayHaveCustom() bool {
	root := s.heading()
	return root != nil && slices.ContainsFunc(s.family.headers, func(h *schema.Header) bool {
		return h.Custom() && s.Undecided.Has(h) && root.Reach.Has(h)
	})
}

// CustomIsMalformed reports whether the event's first problem lies in such a header.
func (s *Shape) CustomIsMalformed() bool {
	return s.Problem.Fault != NoFault && s.customWithin(s.heading(), s.Problem.Within)
}
