package dec

import (
	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Side chooses the request or the response of a paired event. Zero is either.
type Side = schema.Side

// Place is a header within the packets of one shape, for callers that choose fields at run time.
type Place struct {
	shape *Shape
	scope int32
	ref   schema.Ref
}

// Find returns what a header's name means in a shape, which may be several instances or none.
func Find(s *Shape, h *Header, side Side) Place {
	return Place{s, layout.None, schema.Ref{Header: h, Side: side, Index: schema.Every}}
}

func (pl Place) binder() expr.ShapeBinder { return expr.ShapeBinder{Shape: pl.shape, Scope: pl.scope} }

// Header returns the header that lies at the place.
func (pl Place) Header() *Header {
	if leaf := pl.ref.Leaf(); leaf != nil {
		return leaf.Type.Header
	}
	return pl.ref.Header
}

// Present reports whether the header is there.
func (pl Place) Present() Truth { return pl.binder().Present(&pl.ref).Result }

// Instances returns each instance on its own, in the order of the bytes.
func (pl Place) Instances() (places []Place) {
	if pl.ref.Header.Extern {
		if pl.Present() == True {
			places = append(places, pl)
		}
		return places
	}
	for _, loc := range pl.shape.Resolve(&pl.ref, pl.scope, nil) {
		if loc.State == Known {
			places = append(places, Place{pl.shape, loc.Instance, schema.Ref{Local: true, Header: pl.Header(), Index: schema.Every}})
		}
	}
	return places
}

// Layer returns the index-th instance, counting from the outermost and including those that tunnel another.
func (pl Place) Layer(index int) Place {
	pl.ref.Index = index
	return pl
}

// Nested returns the place of a field that is itself a header.
func (pl Place) Nested(f *Field) Place {
	n := len(pl.ref.Path)
	pl.ref.Path = append(pl.ref.Path[:n:n], schema.PathStep{Field: f, Index: schema.Every})
	return pl
}

// Reader binds a field that is not a header.
func (pl Place) Reader(f *Field) *Reader {
	ref := pl.Nested(f).ref
	return expr.NewReader(&schema.Expr{Op: schema.Load, Type: f.Type, Ref: &ref}, pl.binder())
}

// Repeated reports whether the header is an element of an array or a record of a table.
func (pl Place) Repeated() bool {
	if pl.ref.Header.Extern || pl.ref.Local && len(pl.ref.Path) == 0 {
		return false
	}
	locs := pl.shape.Resolve(&pl.ref, pl.scope, nil)
	return len(locs) > 1 || len(locs) == 1 && !pl.ref.Local && locs[0].State == Known && pl.shape.Instances[locs[0].Instance].Repeated
}
