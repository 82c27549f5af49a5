package host

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/histogram"
	"github.com/ibscript/ibscript/runtime/internal/judge"
)

// MaxFigures bounds a run's histograms, and its metrics.
const MaxFigures = 10_000

var errTooManyFigures = fmt.Errorf("a run may have at most %d, each with a name of its own", MaxFigures)

type histogramValue struct {
	object
	*histogram.Distribution
	bound boundMethods[*histogramValue]
}

// histogram returns the histogram of a name, making it if it is new.
func (r *Run) histogram(c call) (starlark.Value, error) {
	d := &histogram.Distribution{}
	if err := c.unpack("name", &d.Name, "unit?", &d.Unit); err != nil {
		return nil, err
	}
	all := r.board.Histograms
	if i := slices.IndexFunc(all, func(old *histogram.Distribution) bool { return old.Name == d.Name }); i >= 0 {
		return &histogramValue{Distribution: all[i]}, nil
	}
	if len(all) == MaxFigures {
		return nil, errTooManyFigures
	}
	r.board.Histograms = append(all, d)
	return &histogramValue{Distribution: d}, nil
}

var histogramMethods = methods[*histogramValue]{
	"add": func(h *histogramValue, c call) (starlark.Value, error) {
		if len(c.args) != 1 || len(c.kwargs) != 0 {
			return nil, errors.New("give one value")
		}
		if c.args[0] == starlark.None {
			return starlark.None, nil
		}
		value, err := wholeNumber(c.args[0])
		if err == nil {
			h.Add(value)
		}
		return starlark.None, err
	},
	"percentile": func(h *histogramValue, c call) (starlark.Value, error) {
		var percent number
		if err := c.unpack("percent", &percent); err != nil {
			return nil, err
		}
		if percent < 0 || percent > 100 {
			return nil, fmt.Errorf("got %v, want a percentage from 0 to 100", percent)
		}
		return h.unlessEmpty(starlark.MakeInt64(h.Percentile(float64(percent)))), nil
	},
}

func (h *histogramValue) unlessEmpty(v starlark.Value) starlark.Value {
	if h.Count == 0 {
		return starlark.None
	}
	return v
}

func (h *histogramValue) String() string { return "<histogram " + h.Name + ">" }
func (*histogramValue) Type() string     { return "histogram" }
func (*histogramValue) AttrNames() []string {
	return histogramMethods.names("count", "min", "max", "mean", "sum")
}

func (h *histogramValue) Attr(name string) (starlark.Value, error) {
	switch name {
	case "count":
		return starlark.MakeInt(h.Count), nil
	case "min":
		return h.unlessEmpty(starlark.MakeInt64(h.Min)), nil
	case "max":
		return h.unlessEmpty(starlark.MakeInt64(h.Max)), nil
	case "mean":
		return h.unlessEmpty(starlark.Float(h.Mean())), nil
	case "sum":
		return starlark.NumberToInt(starlark.Float(h.Sum))
	}
	return h.bound.get(histogramMethods, h, name), nil
}

func (r *Run) metric(c call) (starlark.Value, error) {
	var m judge.Metric
	value := number(math.NaN())
	if err := c.unpack("name", &m.Name, "value", &value, "unit?", &m.Unit); err != nil {
		return nil, err
	}
	if m.Value = float64(value); !math.IsNaN(m.Value) {
		r.board.SetMetric(m)
	}
	if len(r.board.Metrics) > MaxFigures {
		return nil, errTooManyFigures
	}
	return starlark.None, nil
}

// number unpacks a finite int or float. None leaves it as it is.
type number float64

// Unpack implements starlark.Unpacker.
func (n *number) Unpack(v starlark.Value) error {
	if v == starlark.None {
		return nil
	}
	f, ok := starlark.AsFloat(v)
	if !ok || math.IsInf(f, 0) || math.IsNaN(f) {
		return fmt.Errorf("got %s %s, want a finite number", v.Type(), v)
	}
	*n = number(f)
	return nil
}
