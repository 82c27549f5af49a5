package expr

import (
	"strings"
	"unsafe"

	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

var frameNumbers = map[string]NumFunc{
	"number": func(p *layout.Packet) (uint64, layout.State) { return uint64(p.Frame.Number), layout.Known },
	"time":   func(p *layout.Packet) (uint64, layout.State) { return uint64(p.Frame.Time), layout.Known },
	"delta":  func(p *layout.Packet) (uint64, layout.State) { return uint64(p.Frame.Delta), layout.Known },
	"epoch": func(p *layout.Packet) (uint64, layout.State) {
		return uint64(p.Frame.Origin + p.Frame.Time), layout.Known
	},
	"length":    func(p *layout.Packet) (uint64, layout.State) { return uint64(p.Frame.Length), layout.Known },
	"captured":  func(p *layout.Packet) (uint64, layout.State) { return uint64(p.Frame.Captured), layout.Known },
	"channel":   func(p *layout.Packet) (uint64, layout.State) { return uint64(p.Frame.Channel), layout.Known },
	"link_type": func(p *layout.Packet) (uint64, layout.State) { return uint64(p.Frame.LinkType), layout.Known },
	"lost":      func(p *layout.Packet) (uint64, layout.State) { return uint64(p.Frame.Lost), layout.Known },
	"sampling":  func(p *layout.Packet) (uint64, layout.State) { return uint64(p.Frame.Sampling), layout.Known },
	"interface_id": func(p *layout.Packet) (uint64, layout.State) {
		return uint64(p.Frame.Channel), layout.State(layout.Bit(!p.Frame.PlainPcap))
	},
	"original": func(p *layout.Packet) (uint64, layout.State) {
		return p.Frame.Original, layout.State(layout.Bit(p.Frame.Original != 0))
	},
	"file_number": func(p *layout.Packet) (uint64, layout.State) {
		_, number := p.Frame.InFile()
		return uint64(number), layout.State(layout.Bit(number != 0))
	},
	"since_trigger": func(p *layout.Packet) (uint64, layout.State) {
		return uint64(p.Frame.SinceTrigger), layout.State(layout.Bit(p.Frame.HasTrigger))
	},
}

// FrameField reads a field of the frame header. What decoding finds out comes from tree.
func FrameField(f *schema.Field, tree *layout.Tree) Operand {
	if tree.Untimed && f.Type.Kind == schema.Duration {
		return untimed(Operand{Num: frameNumbers[f.Name]})
	}
	switch f.Name {
	case "untimed":
		return trueOrAbsent(tree.Untimed)
	case "lacks_icrc":
		return trueOrAbsent(tree.LacksICRC)
	case "direction":
		if !tree.Directed {
			return lacking[layout.Absent]
		}
		return Operand{Num: frameNumbers["channel"]}
	case "unknown_bytes":
		if !tree.HasUnknown {
			return lacking[layout.Absent]
		}
		return Operand{Num: func(p *layout.Packet) (uint64, layout.State) { return uint64(p.Unknown.Count()), layout.Known }}
	case "unknown_fields":
		if !tree.HasUnknown {
			return lacking[layout.Absent]
		}
		names := strings.Join(tree.UnknownFields(), ", ")
		return Operand{Bytes: func(*layout.Packet) ([]byte, int, layout.State) { return optionalText(names) }}
	case "omitted":
		return lacking[layout.Unknown]
	case "truncated":
		return Constant(layout.Bit(tree.Truncated))
	case "malformed":
		if tree.Problem.Fault != layout.NoFault {
			return Constant(1)
		}
		return source{kind: fromDamage}.operand()
	case "errors":
		return source{kind: fromErrors}.operand()
	case "problem":
		reason := tree.Problem.String()
		return Operand{Bytes: func(p *layout.Packet) ([]byte, int, layout.State) {
			if p.Frame.Damage != "" {
				return optionalText(p.Frame.Damage)
			}
			return optionalText(reason)
		}}
	case "comment":
		return Operand{Bytes: func(p *layout.Packet) ([]byte, int, layout.State) { return optionalText(p.Frame.Comment) }}
	case "file":
		return Operand{Bytes: func(p *layout.Packet) ([]byte, int, layout.State) {
			path, _ := p.Frame.InFile()
			return optionalText(path)
		}}
	case "faults", "custom", "custom_faulty":
		return lacking[layout.Absent]
	case "data":
		if len(tree.Parts) != 1 {
			return lacking[layout.Absent]
		}
		return Operand{Bytes: func(p *layout.Packet) ([]byte, int, layout.State) {
			return p.KnownData(), max(len(p.Data), p.Frame.Length), layout.Known
		}}
	}
	return Operand{Num: frameNumbers[f.Name]}
}

func trueOrAbsent(holds bool) Operand {
	if holds {
		return Constant(1)
	}
	return lacking[layout.Absent]
}

// untimed makes a time unknown wherever it is not absent.
func untimed(time Operand) Operand {
	return Operand{Num: func(p *layout.Packet) (uint64, layout.State) {
		if _, state := time.Num(p); state == layout.Absent {
			return 0, layout.Absent
		}
		return 0, layout.Unknown
	}}
}

// optionalText lends a string's bytes, which no operator writes to. Empty text is absent.
func optionalText(s string) ([]byte, int, layout.State) {
	return unsafe.Slice(unsafe.StringData(s), len(s)), len(s), layout.State(layout.Bit(s != ""))
}
