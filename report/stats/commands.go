package stats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// maxSlowest bounds the list of the slowest commands, even when all rows are asked for.
const maxSlowest = 100

// declaredLevel gathers the commands of the transactions that decoders declare into one header.
type declaredLevel struct {
	header    *dec.Header
	fields    commandFields
	slowest   int // how many to list
	protocols map[uint64]*protocolCommands
}

type protocolCommands struct {
	first, last int64 // times
	all         commandSums
	queues      commandRows[queueKey]
	opcodes     commandRows[string]
	slowest     []SlowCommand
}

// queueKey is a queue's connection and its own number, which other connections may have too.
type queueKey struct{ connection, number optional }

func (q queueKey) String() string {
	var parts []string
	if q.connection.known {
		parts = append(parts, fmt.Sprint("conn ", q.connection.value))
	}
	if q.number.known {
		parts = append(parts, fmt.Sprint("queue ", q.number.value))
	}
	return cmp.Or(strings.Join(parts, " "), "unknown")
}

// declaredHeaders returns the headers into which transactions are declared.
func declaredHeaders(program *dec.Program) (headers []*dec.Header) {
	for _, t := range program.Transactions() {
		if !slices.Contains(headers, t.Header) {
			headers = append(headers, t.Header)
		}
	}
	return headers
}

// fieldTest is a condition on one field, as a format that takes the field's full name.
type fieldTest struct{ field, format string }

// tests makes one condition of those tests whose field a header has.
func tests(h *dec.Header, conditions ...fieldTest) string {
	parts := []string{h.Name}
	for _, c := range conditions {
		if h.ByName[c.field] != nil {
			parts = append(parts, fmt.Sprintf(c.format, h.Name+"."+c.field))
		}
	}
	return strings.Join(parts, " && ")
}

var (
	isCommand = fieldTest{"kind", "%s == 0"}
	mustEnd   = fieldTest{"endless", "!(known(%[1]s) && %[1]s != 0)"}
)

func (c *Collector) listenToCommands() {
	for _, h := range declaredHeaders(c.compiler.program) {
		d := &declaredLevel{
			header: h, fields: c.compiler.commandFields(h),
			slowest: min(c.options.Top, maxSlowest), protocols: map[uint64]*protocolCommands{},
		}
		bind := func(*dec.Shape) func(*dec.Packet) { return d.add }
		c.listen(event.Tap{Level: h.Level, Filter: c.compiler.condition(tests(h, isCommand)), Uses: c.compiler.takeUses(), Bind: bind})
		c.declared = append(c.declared, d)
	}
}

func (d *declaredLevel) add(p *dec.Packet) {
	f := &d.fields
	c := f.read(p)
	start := p.Frame.Time
	if n := numberOf(p, f.start); n.known {
		start = int64(n.value)
	}

	protocol := numberOf(p, f.protocol).value
	of := d.protocols[protocol]
	if of == nil {
		of = &protocolCommands{first: start, last: start}
		d.protocols[protocol] = of
	}
	of.first, of.last = min(of.first, start), max(of.last, start+int64(c.latency.value))
	of.all.add(&c)

	queue, name := queueKey{numberOf(p, f.connection), numberOf(p, f.queue)}, f.nameOf(p)
	if row := of.queues.rows[queue]; row != nil {
		row.add(&c)
	} else {
		of.queues.addRow(queue, &c)
	}
	if row := of.opcodes.rows[string(name)]; row != nil {
		row.add(&c)
	} else {
		of.opcodes.addRow(string(name), &c)
	}
	d.rank(of, p, &c, queue)
}

var unnamed = []byte("unnamed")

// nameOf borrows the name of a command's operation.
func (f *commandFields) nameOf(p *dec.Packet) []byte {
	if name := textOf(p, f.name); len(name) > 0 {
		return name
	}
	if opcode := numberOf(p, f.opcode); opcode.known {
		return []byte(valueName(f.opcode, opcode.value))
	}
	return unnamed
}

// rank lists a command if it is among the slowest so far.
func (d *declaredLevel) rank(of *protocolCommands, p *dec.Packet, c *command, queue queueKey) {
	f, wait := &d.fields, c.latency
	if c.unanswered {
		wait = numberOf(p, f.waited)
	}
	waited := int64(wait.value)
	if !wait.known || len(of.slowest) == d.slowest && waited <= of.slowest[d.slowest-1].Waited {
		return
	}
	slow := SlowCommand{
		Name: string(f.nameOf(p)), Queue: queue.String(), Tag: numberOf(p, f.tag).pointer(), Offset: numberOf(p, f.offset).pointer(),
		Bytes: c.bytes, Waited: waited, Answered: !c.unanswered, Outcome: string(textOf(p, f.outcome)),
		FirstFrame: p.Frame.Number, LastFrame: p.Frame.Number,
	}
	if len(p.Frames) > 0 {
		slow.FirstFrame, slow.LastFrame = slices.Min(p.Frames), slices.Max(p.Frames)
	}
	if c.hasSplit {
		slow.Split = new(c.split)
	}
	place := sort.Search(len(of.slowest), func(i int) bool { return of.slowest[i].Waited < waited })
	of.slowest = slices.Insert(of.slowest, place, slow)
	of.slowest = of.slowest[:min(len(of.slowest), d.slowest)]
}

func (d *declaredLevel) protocolName(protocol uint64) string {
	return valueName(d.fields.protocol, protocol)
}

// label puts before some words the protocols whose commands were seen, if the header is that of a declared level.
func (c *Collector) label(header, words string) string {
	var names []string
	for _, d := range c.declared {
		if d.header.Name != header {
			continue
		}
		for _, protocol := range slices.Sorted(maps.Keys(d.protocols)) {
			names = append(names, d.protocolName(protocol))
		}
	}
	return strings.TrimSpace(strings.Join(names, ", ") + " " + words)
}

func (c *Collector) reportCommands(r *Report) {
	r.Commands = []Commands{}
	for _, d := range c.declared {
		for _, protocol := range slices.Sorted(maps.Keys(d.protocols)) {
			of := d.protocols[protocol]
			duration := of.last - of.first
			r.Commands = append(r.Commands, Commands{
				Level: d.header.Level.Name, Protocol: d.protocolName(protocol), Duration: duration, CommandFigures: of.all.figures(duration),
				Queues:  of.queues.table(c.options.Top, duration, queueKey.String),
				Opcodes: of.opcodes.table(c.options.Top, duration, func(name string) string { return name }),
				Slowest: append([]SlowCommand{}, of.slowest...),
			})
		}
	}
}
