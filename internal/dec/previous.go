package dec

import (
	"github.com/ibscript/ibscript/internal/dec/check"
	"github.com/ibscript/ibscript/internal/dec/layout"
)

// Supplies is what trackers have given a packet.
type Supplies = layout.Supplies

// Recalled is a value of an earlier event. In a packet's Previous, it is what previous(EXPR) reads.
type Recalled = layout.Recalled

// RecalledName returns the name by which previous knows an expression.
func RecalledName(text string) string { return check.RecalledName(text) }

// Recalls returns the names of the expressions whose previous value the text reads.
func (u Usage) Recalls() []string { return u.recalls }
