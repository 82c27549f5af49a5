package dec

import (
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/codec"
	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// GroupSize is how many frames are decoded ahead together.
const GroupSize = codec.GroupSize

type (
	// Decoder decodes the events of one run.
	Decoder = codec.Decoder
	// Raw is a frame that is to be decoded ahead.
	Raw = codec.Raw
	// Decoded is a frame that was decoded ahead.
	Decoded = codec.Decoded
	// Packet is one decoded event. It is valid until the decoder fills it again, unless cloned.
	Packet = layout.Packet
	// Frame is what the capture says about an event.
	Frame = layout.Frame
	// Traits are what holds for every frame of a simulation.
	Traits = layout.Traits
	// UnknownBytes are those of a frame that had an x or a z in a simulation.
	UnknownBytes = layout.UnknownBytes
	// Part is one buffer of an event above the packet.
	Part = codec.Part
	// Shape is what packets with the same headers and fields share.
	Shape = layout.Shape
	// PerShape remembers one value for each shape.
	PerShape[T any] = layout.PerShape[T]
	// SharedPerShape is a PerShape that any goroutine may use.
	SharedPerShape[T any] = layout.SharedPerShape[T]
	// Prediction is what some events of one shape have in common.
	Prediction = layout.Prediction
	// Guard tells the events for which a prediction holds.
	Guard = layout.Guard
	// State says whether a value can be read.
	State = layout.State
	// Value is one result of an expression.
	Value = expr.Value
)

// The states of a value.
const (
	Absent = layout.Absent
	Known  = layout.Known
	// UnknownValue is one that the capture cut off or cannot tell. Comparing it gives [Unknown].
	UnknownValue = layout.Unknown
)

// The sides of a [Part].
const (
	Request  = schema.Request
	Response = schema.Response
)

// NewDecoder returns a decoder that goes no deeper than the wanted headers, which
// should come from [Program.Needs]. Nil wants all.
func (p *Program) NewDecoder(wanted HeaderSet) *Decoder { return p.NewDecoderFor(Traits{}, wanted) }

// NewDecoderFor is NewDecoder for a trace that may come from a simulation.
func (p *Program) NewDecoderFor(traits Traits, wanted HeaderSet) *Decoder {
	return codec.NewDecoder(p.schema, wanted, traits)
}

// NewPrediction starts a sample with an event.
func NewPrediction(p *Packet) *Prediction { return layout.NewPrediction(p) }

// Describe names a shape's headers, outermost first, with what the last one says it carries: "eth/ip (TCP)".
func Describe(s *Shape) string {
	var names []string
	for i := range s.Instances {
		if inst := &s.Instances[i]; !inst.IsRoot() && inst.Group == int32(i) {
			names = append(names, inst.Header.Name)
		}
	}
	text := strings.Join(slices.Compact(names), "/")
	for _, pin := range slices.Backward(s.Pins) {
		if pin.Named && int(s.Nodes[pin.Node].Owner) == len(s.Instances)-1 {
			return text + " (" + pin.Def.Type.Enums[0].ByValue[pin.Value].Name + ")"
		}
	}
	return text
}
