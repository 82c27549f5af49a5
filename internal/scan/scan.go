// Package scan is the query of package runtime for callers that work with package dec directly.
package scan

import (
	"context"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// Query is a [runtime.Query].
type Query struct {
	Level      *dec.Level
	Filter     *dec.Condition
	Uses       []dec.Usage
	Everything bool
	Within     func(*dec.Frame) bool
	AfterFrame func(*hw.Frame, *dec.Frame) error
}

// Visitor is [runtime.Query.Visitor].
func (q Query) Visitor(visit func(*dec.Packet) error) *runtime.Visitor {
	public := runtime.Query{
		Level: handle.Wrap[lang.Level](q.Level), Filter: handle.Wrap[lang.Condition](q.Filter), Everything: q.Everything,
	}
	for _, use := range q.Uses {
		public.Uses = append(public.Uses, *handle.Wrap[lang.Usage](&use))
	}
	if q.Within != nil {
		public.Within = func(f *lang.Frame) bool { return q.Within((*dec.Frame)(f)) }
	}
	if q.AfterFrame != nil {
		public.AfterFrame = func(raw *hw.Frame, f *lang.Frame) error { return q.AfterFrame(raw, (*dec.Frame)(f)) }
	}
	if visit == nil {
		return public.Visitor(nil)
	}
	return public.Visitor(func(p *lang.Packet) error { return visit(handle.Of(p)) })
}

// Events is [runtime.Engine.Scan].
func Events(ctx context.Context, engine *runtime.Engine, source hw.Source, q Query, visit func(*dec.Packet) error) (runtime.Summary, error) {
	visitor := q.Visitor(visit)
	summary, err := engine.Run(ctx, source, visitor)
	summary.Matched = visitor.Matched()
	return summary, err
}
