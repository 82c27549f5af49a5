package cli

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/scan"
	"github.com/ibscript/ibscript/runtime"
)

// reordering is how far past --to a trace is read, since its clock may step back a little.
const reordering = int64(time.Millisecond)

// window is the part of a trace that show looks at.
type window struct {
	frames      frameRanges
	from, to    instant
	read, limit positive // 0 for no end
}

func (w *window) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(&w.frames, "frames", "show only the `FRAMES`, such as 10-20,30,100-")
	flags.Var(&w.from, "from", "show nothing before `TIME`, such as 1.5s or -20ms")
	flags.Var(&w.to, "to", "show nothing after `TIME`")
	flags.VarP(&w.read, "read-frames", "c", "stop after reading `N` frames")
	flags.Var(&w.limit, "limit", "stop after `N` matches")
}

func (w *window) check() error {
	if w.from.given && w.to.given && w.from.ns > w.to.ns {
		return usagef("--from %s is after --to %s", &w.from, &w.to)
	}
	return nil
}

func (w *window) ranged() bool { return w.frames != nil || w.from.given || w.to.given }

func (w *window) whole() bool { return !w.ranged() && w.read == 0 && w.limit == 0 }

// confine limits a query to the window, whose times count from origin. Events
// that are late may end long after their frames, so a range cannot end the reading.
func (w *window) confine(query *scan.Query, origin int64, late bool) {
	if w.ranged() {
		query.Within = func(f *dec.Frame) bool {
			at := f.Time - origin
			return (w.frames == nil || w.frames.has(f.Number)) && (!w.from.given || at >= w.from.ns) && (!w.to.given || at <= w.to.ns)
		}
	}
	last, timed := cmp.Or(int(w.read), math.MaxInt), w.to.given && !late
	if w.frames != nil && !late {
		last = min(last, slices.MaxFunc(w.frames, func(a, b frameRange) int { return cmp.Compare(a.last, b.last) }).last)
	}
	if last == math.MaxInt && !timed {
		return
	}
	before := query.AfterFrame
	query.AfterFrame = func(raw *hw.Frame, f *dec.Frame) (err error) {
		if before != nil {
			err = before(raw, f)
		}
		if err == nil && (f.Number >= last || timed && f.Time-origin-reordering > w.to.ns) {
			return runtime.ErrStop
		}
		return err
	}
}

type frameRange struct{ first, last int }

// frameRanges is a flag's list of frames.
type frameRanges []frameRange

func (r *frameRanges) Type() string   { return "frames" }
func (r *frameRanges) String() string { return "" }

func (r *frameRanges) Set(text string) error {
	if text == "all" {
		text = "1-"
	}
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(item), "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(cmp.Or(to, strconv.Itoa(math.MaxInt)))
		if firstErr != nil || lastErr != nil || first < 1 || last < first {
			return errors.New("write frames, counted from 1, as in 10-20,30,100-")
		}
		*r = append(*r, frameRange{first, last})
	}
	return nil
}

func (r *frameRanges) has(number int) bool {
	return slices.ContainsFunc(*r, func(span frameRange) bool { return span.first <= number && number <= span.last })
}

// instant is a flag's time.
type instant struct {
	ns    int64
	given bool
}

func (i *instant) Type() string { return "time" }

func (i *instant) String() string {
	if !i.given {
		return ""
	}
	return time.Duration(i.ns).String()
}

func (i *instant) Set(text string) error {
	d, err := dec.ParseTime(text)
	if err != nil {
		return err
	}
	*i = instant{int64(d), true}
	return nil
}

// positive is a flag's count, or 0 if it was not given.
type positive int

func (p *positive) Type() string   { return "int" }
func (p *positive) String() string { return strconv.Itoa(int(*p)) }

func (p *positive) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return errors.New("give a number from 1 up")
	}
	*p = positive(n)
	return nil
}
