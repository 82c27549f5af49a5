package event

import (
	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
)

// Declarer adds built-ins with which a script tells trackers what a trace cannot show.
type Declarer struct {
	// Builtins names the functions, which tests and consoles have too.
	Builtins []string
	// Keywords names further arguments of a test's verify, record and select.
	Keywords []string
	// New makes the state of one run, over a trace that says this of itself.
	New func(Provenance) Declarations
	// Constants, if set, returns values that conditions may use, by dotted name. It is called when the top level is over.
	Constants func(Declarations) map[string]Constant
}

// Constant is a number, a boolean, a string or None that stays the same throughout a run.
type Constant struct {
	Value starlark.Value
	// IsTime says that the number is in nanoseconds.
	IsTime bool
}

// Declarations is what one run has been told. Trackers find it in their [Feed].
type Declarations interface {
	// Declare takes a call, and returns its result.
	Declare(Declaration) (starlark.Value, error)
	// Link is called once, when the top level is over and every decoder is known, before
	// any tracker starts. It returns the headers that must be decoded on packets.
	Link(*dec.Program) (dec.HeaderSet, error)
}

// Declaration is a call of one of a [Declarer]'s built-ins, or a use of one of its keywords.
type Declaration struct {
	Name   string
	Args   starlark.Tuple
	Kwargs []starlark.Tuple
	// Keyword says that Name is a keyword, whose value is Args[0].
	Keyword bool
	// Outer says that it was made by the test or console that runs the script. These come first.
	Outer bool
	// Read calls check with a string of the arguments, and places its [dec.Diagnostics] in the script.
	// It may be kept until Link.
	Read func(text string, check func(dec.Text) error) error
}

// Start returns the state of one run, which has been given the calls.
func (d Declarer) Start(trace Provenance, calls []Declaration) (Declarations, error) {
	if d.New == nil {
		return nil, nil
	}
	state := d.New(trace)
	for _, call := range calls {
		if _, err := state.Declare(call); err != nil {
			return nil, err
		}
	}
	return state, nil
}

// Link completes the declarations of the pump's run, which may be nil, and keeps them for its trackers.
func (p *Pump) Link(d Declarations) error {
	p.declarations = d
	if d == nil {
		return nil
	}
	reads, err := d.Link(p.Bus.Program)
	p.declaredReads = reads
	p.Bus.Need(nil, reads)
	return err
}

// Declarations returns what the run has been told, as its [Declarer] made it, or nil if there is none.
func (f *Feed) Declarations() Declarations { return f.pump.declarations }

// TrackerSet is the trackers of an engine, and the built-ins that tell them what a trace cannot show.
// A runtime.Config stands for one.
type TrackerSet struct {
	// Trackers see each packet in this order.
	Trackers []Tracker
	Declarer Declarer
	// Stated spells what the trackers were told from outside the scripts, to tell one engine's results from another's.
	Stated string
}
