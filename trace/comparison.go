package trace

// CompareOptions adjusts [Compare].
type CompareOptions struct {
	// Level names the kind of event to compare. Empty means the packet.
	Level string
	// Ignore names fields and headers to leave out, besides those that differ by chance.
	Ignore []string
	// MaxDifferences is how many are listed. 0 means 100. All are counted.
	MaxDifferences int
	// Partners has [Comparison.Partners] filled in, which takes four bytes for each event.
	Partners bool
}

// Comparison says how two traces differ. In each of its pairs the old trace comes first.
type Comparison struct {
	Level string `json:"level"`
	Alike bool   `json:"alike"`
	// Events counts those of the level.
	Events [2]int `json:"events"`
	// Changed counts the pairs of events that differ. Missing and Extra count those that only the old, or only the new, trace has.
	Changed int `json:"changed"`
	Missing int `json:"missing"`
	Extra   int `json:"extra"`
	// First is the earliest difference, or nil.
	First *Difference `json:"first"`
	// Differences lists the earliest, in order.
	Differences []Difference `json:"differences"`
	Notes       []string     `json:"notes"`
	// Partners gives, by an event's ordinal, that of its partner in the other trace, or -1.
	Partners [2][]int32 `json:"-"`
	// Unlike says, by an old event's ordinal, that it differs from its partner. It comes with Partners.
	Unlike []bool `json:"-"`

	fieldsOf func(ordinal int) ([]FieldChange, error)
}

// FieldsOf returns the fields in which an old event differs from its partner, whether or not Differences lists them.
// It needs [CompareOptions.Partners] and open indexes, and is safe for concurrent use.
func (c *Comparison) FieldsOf(ordinal int) ([]FieldChange, error) {
	if ordinal < 0 || ordinal >= len(c.Unlike) || !c.Unlike[ordinal] {
		return nil, nil
	}
	return c.fieldsOf(ordinal)
}

// DifferenceKind says in what way two traces differ.
type DifferenceKind string

// The kinds of difference.
const (
	Changed DifferenceKind = "changed" // both traces have the event
	Missing DifferenceKind = "missing" // only the old one has it
	Extra   DifferenceKind = "extra"   // only the new one has it
	Cut     DifferenceKind = "cut"     // a file breaks off, so the rest cannot be compared
)

// Difference is one place where two traces part.
type Difference struct {
	Kind DifferenceKind `json:"kind"`
	// Frames has the event's first frame in each trace. In one that lacks the event, it is a frame near where it would be.
	Frames [2]int `json:"frames"`
	// Field is the most telling of the Fields. It is "frame" if an event is there on one side only.
	Field  string        `json:"field"`
	Fields []FieldChange `json:"fields,omitempty"`
	// Count is how many events of one conversation differ in this way, from this one on.
	Count int `json:"count"`
	// Conversation is the kind of conversation, such as "connection", if all of one is missing or extra.
	Conversation string `json:"conversation,omitempty"`
	// Level is that of the events. Where packets are compared, it is a higher one if a decoder reads what they carry.
	Level string `json:"level"`
	// Ordinals has those of the events within their level, or -1 for a trace that lacks the event.
	Ordinals [2]int `json:"-"`
}

// FieldChange is a field whose values differ, and not by chance.
type FieldChange struct {
	// Field is a name such as "bth.psn".
	Field  string    `json:"field"`
	Values [2]string `json:"values"`
	// Note says more, such as which value would have matched.
	Note string `json:"note,omitempty"`
}
