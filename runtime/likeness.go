package runtime

import (
	"context"

	"github.com/ibscript/ibscript/hw"
)

// Likeness says what two runs of the same work have in common, and what is chance. Package trace compares by it.
// All bytes that it does not mention must be equal. Fields are named as in "bth.psn", and * stands for any text.
// What a user's decoders have replaced is passed over.
type Likeness struct {
	// Conversations divide the events. How those of different conversations interleave is chance.
	Conversations []Conversation
	// Lane is an expression from 0 to 3 that divides a conversation further, and only within a lane does order count.
	// Lanes 0 and 1 hold the requests of one end and their responses, and lanes 2 and 3 those of the other.
	Lane string
	// Position is the field that numbers an end's requests and their responses from a start that is chance.
	// It counts in the events that meet Numbered.
	Position, Numbered string
	// Ignored fields are not compared.
	Ignored []string
	// Names may have other values in each trace, but within a lane one value must always stand for the same other.
	Names []string
	// Ends are groups of Names that draw on one set of values throughout a conversation, as source and destination do.
	Ends [][]string
	// Pooled are Names that are handed out again in an order that timing decides. Only a rare exception is a difference.
	// One that has a Name in its header, as an address has its key, is compared for each value of that.
	Pooled []string
	// Announcements tie Names in one conversation to the values that another uses.
	Announcements []Announcement
	// Faults are what still counts about fields that are chance.
	Faults []Fault
	// Lengths follow from other fields, so they come last among those that differ.
	Lengths []string
	// Framed are byte fields whose end, after the header that they hold, is padding.
	Framed []string
	// Payload is the field of a packet that events of the level Carrier are made of.
	Payload, Carrier string
}

// Announcement says that some Names give a value that the field Used then has: a Name, or the Position at the start of a lane.
// It is a difference if only one trace uses the value, unless both announce the same, as after rewriting.
type Announcement struct {
	Names []string
	Used  string
}

// Fault is a condition about a field, which two events that are alike both meet or both fail.
type Fault struct {
	Field, When string
	// Says describes an event that meets it, as in "is wrong".
	Says string
	// Seal marks one of up to four CRCs. If it has the same value in both events, a program that
	// rewrote the trace has left it as it was, which is no difference.
	Seal bool
}

// Likeness returns that of the engine's configuration.
func (e *Engine) Likeness() Likeness {
	if e.likeness == nil {
		return Likeness{}
	}
	return e.likeness()
}

// CompareFunc says how two traces differ at a level, with some fields left out. It returns "" if they are alike.
type CompareFunc func(ctx context.Context, engine *Engine, traces [2]hw.Source, level string, ignore []string) (string, error)
