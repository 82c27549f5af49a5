// Package bridge converts between the types of package lang and those of package dec, where
// [handle.Of] and [handle.Wrap] are not enough. Errors need no converting: errors.As finds either kind of diagnostics.
package bridge

import (
	"github.com/ibscript/ibscript/internal/console"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/inspect"
	"github.com/ibscript/ibscript/lang"
)

// Engine is what the handle of a runtime.Engine offers to this module.
type Engine struct {
	// Console returns an interactive session, with no trace open.
	Console   func(console.Options) console.Console
	Inspector inspect.Inspector
}

// Lend makes public stand for a packet, without allocating, and returns it.
func Lend(public *lang.Packet, p *dec.Packet) *lang.Packet {
	handle.Point(public, p)
	public.Frame = lang.Frame(p.Frame)
	return public
}

// Packet returns a new public packet that stands for p.
func Packet(p *dec.Packet) *lang.Packet { return Lend(new(lang.Packet), p) }

// Sources returns the internal form of sources.
func Sources(public []lang.Source) (sources []dec.Source) {
	for _, source := range public {
		sources = append(sources, dec.Source(source))
	}
	return sources
}

// Diagnostics returns the public form of problems.
func Diagnostics(problems dec.Diagnostics) (public lang.Diagnostics) {
	for _, problem := range problems {
		public = append(public, lang.Diagnostic(problem))
	}
	return public
}
