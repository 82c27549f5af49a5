package stdlib

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// DefaultSkew is the skew of a [Capture] that states none.
const DefaultSkew = time.Duration(transport.DefaultSkew)

const maxSkew = time.Minute

// Capture states what a trace cannot show. A zero field states nothing.
type Capture struct {
	// MTU is the path MTU of connections whose handshake is missing.
	MTU int
	// Lossless says that the capture holds every frame, and OutOfOrder that the fabric may reorder packets.
	Lossless, OutOfOrder *bool
	// Skew is how much earlier than its cause a frame may have been recorded.
	Skew *time.Duration
	// Exact says that the capture is perfect, as a simulation's is: every frame, whole and in order.
	// It implies Lossless and, unless one is stated, a Skew of zero.
	Exact *bool
	// OneWay says that the capture holds one direction only, so that no answer is expected.
	OneWay *bool
	// SentOrder has messages delivered in the order in which they were sent, and not as they end.
	SentOrder *bool
}

// over returns c, with what it leaves open taken from weaker.
func (c Capture) over(weaker Capture) Capture {
	return Capture{
		MTU:        cmp.Or(c.MTU, weaker.MTU),
		Lossless:   cmp.Or(c.Lossless, weaker.Lossless),
		OutOfOrder: cmp.Or(c.OutOfOrder, weaker.OutOfOrder),
		Skew:       cmp.Or(c.Skew, weaker.Skew),
		Exact:      cmp.Or(c.Exact, weaker.Exact),
		OneWay:     cmp.Or(c.OneWay, weaker.OneWay),
		SentOrder:  cmp.Or(c.SentOrder, weaker.SentOrder),
	}
}

// Check reports a value that no capture can have.
func (c Capture) Check() error {
	switch {
	case !slices.Contains([]int{0, 256, 512, 1024, 2048, 4096}, c.MTU):
		return errMTU
	case c.Skew != nil && (*c.Skew < 0 || *c.Skew > maxSkew):
		return fmt.Errorf("the skew is a time from 0 to %.0f s", maxSkew.Seconds())
	}
	return nil
}

var errMTU = errors.New("a path MTU is 256, 512, 1024, 2048 or 4096")

// Assignment gives a Protocol, a member of the enum conn_protocol in any letter case, to each
// connection that has a packet which meets the condition When. Both are checked when a script
// is compiled or a scan starts, because a script's decoder may add the protocol.
type Assignment struct{ Protocol, When string }

// assignment is an Assignment with the way to place its problems.
type assignment struct {
	Assignment
	read  func(text string, check func(dec.Text) error) error
	typed string // the condition, unless a script wrote it
}

// statements are what one party has said about a trace.
type statements struct {
	capture     Capture
	pairs       []Pair
	assignments []assignment
}

func (s *statements) addPair(p Pair) error {
	if slices.ContainsFunc(s.pairs, func(q Pair) bool { return samePair(p, q) && p.Apart != q.Apart }) {
		return fmt.Errorf("QP %#x and QP %#x are said to be both connected and apart", p.A.QP, p.B.QP)
	}
	s.pairs = append(s.pairs, p)
	return cmp.Or(checkEndpoint(p.A), checkEndpoint(p.B))
}

// statements copies what the options say about traces.
func (o Options) statements() (s statements, err error) {
	c := o.Capture
	s.capture = Capture{c.MTU, clone(c.Lossless), clone(c.OutOfOrder), clone(c.Skew), clone(c.Exact), clone(c.OneWay), clone(c.SentOrder)}
	for _, p := range o.Pairs {
		p.A.Address, p.B.Address = p.A.Address.Unmap(), p.B.Address.Unmap()
		if err := s.addPair(p); err != nil {
			return s, err
		}
	}
	for _, a := range o.DecodeAs {
		s.assignments = append(s.assignments, assignment{a, func(text string, check func(dec.Text) error) error {
			return check(dec.Plain("--decode-as", text))
		}, a.When})
	}
	return s, s.capture.Check()
}

func clone[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}

// runSettings is all that has been stated for one run. The engine's options beat a test, and a test beats its script.
type runSettings struct {
	options, test, script statements
	trace                 event.Provenance // a whole dump is exact unless one of them says otherwise

	relied   map[string]bool // the settings of capture() that the top level has read
	linked   bool
	settings transport.Settings  // once linked
	fields   starlark.StringDict // of capture(), once linked
}

func settingsOf(f *event.Feed) (transport.Settings, error) {
	return f.Declarations().(*runSettings).settings, nil
}

// capture returns the settings in force, without pairs and assignments.
func (r *runSettings) capture() transport.Settings {
	no := new(false)
	c := r.options.capture.over(r.test.capture).over(r.script.capture)
	c = c.over(Capture{Lossless: no, OutOfOrder: no, Exact: new(r.trace.Exact() && (c.Lossless == nil || *c.Lossless)), OneWay: no, SentOrder: no})
	skew := DefaultSkew
	switch {
	case c.Skew != nil:
		skew = *c.Skew
	case *c.Exact:
		skew = 0
	}
	return transport.Settings{
		MTU: c.MTU, Lossless: *c.Lossless || *c.Exact, OutOfOrder: *c.OutOfOrder, Skew: int64(skew), Exact: *c.Exact, OneWay: *c.OneWay,
		SentOrder: *c.SentOrder,
	}
}

// Link implements event.Declarations. The strongest pairs and assignments come first.
func (r *runSettings) Link(program *dec.Program) (reads dec.HeaderSet, err error) {
	r.settings, r.linked = r.capture(), true
	r.fields = r.fieldsOf(r.settings)
	var problems dec.Diagnostics
	var pairs []Pair
	for _, s := range []statements{r.options, r.test, r.script} {
		stronger := pairs
		for _, p := range s.pairs {
			if !slices.ContainsFunc(stronger, func(q Pair) bool { return contradicts(q, p) }) {
				pairs = append(pairs, p)
				r.settings.Pairs = append(r.settings.Pairs, transport.Pair{A: transport.Endpoint(p.A), B: transport.Endpoint(p.B), Apart: p.Apart})
			}
		}
		for _, a := range s.assignments {
			compiled, found := a.compile(program)
			problems = append(problems, found...)
			if found == nil {
				r.settings.Assignments = append(r.settings.Assignments, compiled)
				reads.AddAll(compiled.When.Headers)
			}
		}
	}
	return reads, problems.Err()
}

func (a assignment) compile(program *dec.Program) (compiled transport.Assignment, problems dec.Diagnostics) {
	for _, err := range []error{
		a.read(a.Protocol, func(name dec.Text) (err error) {
			compiled.Protocol, err = protocolNamed(program, name)
			return err
		}),
		a.read(a.When, func(text dec.Text) (err error) {
			compiled.When, err = packetCondition(program.Typed(a.typed), text)
			return err
		}),
	} {
		found, _ := errors.AsType[dec.Diagnostics](err)
		problems = append(problems, found...)
	}
	return compiled, problems
}

func protocolNamed(program *dec.Program, name dec.Text) (uint16, error) {
	protocols := program.Enum("conn_protocol")
	if value, ok := protocols.Lookup(name.Text()); ok {
		return uint16(value), nil
	}
	var known []string
	for _, member := range protocols.Members {
		known = append(known, strings.ToLower(member.Name))
	}
	advice := dec.Spelling(name.Text(), known).Or("load its decoder, or use one of: " + strings.Join(known, ", "))
	return 0, dec.Diagnostics{dec.Advised(dec.UndefinedName, name, fmt.Sprintf("there is no protocol %q", name.Text()), advice)}
}

// packetCondition compiles a condition that the tracker can test as it takes a packet.
func packetCondition(program *dec.Program, text dec.Text) (*dec.Condition, error) {
	cond, err := program.Condition(text)
	if err != nil {
		return nil, err
	}
	var message string
	if cond.Level != nil && cond.Level.Header != nil {
		message = fmt.Sprintf("a protocol is assigned by packets, but this is about %s events", cond.Level.Name)
	} else if cond.Headers.Has(program.Header("rc")) || cond.Headers.Has(program.Header("origin")) {
		message = "a protocol is assigned before rc and origin are known"
	} else {
		return cond, nil
	}
	return nil, dec.Diagnostics{dec.Problem(text, message, "name a packet's fields, such as bth.dest_qp")}
}
