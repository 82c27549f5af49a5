package stats

import "github.com/ibscript/ibscript/internal/dec"

// commandFields are those of a declared level that the statistics read. A user's own level may lack any of them, which is then nil.
type commandFields struct {
	protocol, connection, queue          *dec.Field
	name, opcode, tag, offset            *dec.Field
	start                                *dec.Field
	latency, waited                      *dec.Field
	host, fabric, target                 *dec.Field
	bytes, depth                         *dec.Field
	failed, outcome, endless, noResponse *dec.Field
}

func (c *compiler) commandFields(h *dec.Header) commandFields {
	f := func(name string) *dec.Field { return c.optionalField(h.Name, name) }
	return commandFields{
		protocol: c.field("conn", "protocol"), connection: c.field("conn", "id"), queue: f("queue"),
		name: f("name"), opcode: f("opcode"), tag: f("tag"), offset: f("offset"),
		start: f("start"), latency: f("latency"), waited: f("waited"),
		host: f("host_time"), fabric: f("fabric_time"), target: f("target_time"), bytes: f("bytes"), depth: f("depth"),
		failed: f("failed"), outcome: f("outcome"), endless: f("endless"), noResponse: f("no_response"),
	}
}

// optional is a number that an event may lack. It is then 0.
type optional struct {
	value uint64
	known bool
}

func numberOf(p *dec.Packet, f *dec.Field) optional {
	if f == nil || !p.Has(f.Header) || p.States[f.Slot] != dec.Known {
		return optional{}
	}
	return optional{p.Nums[f.Slot], true}
}

func (o optional) pointer() *uint64 {
	if !o.known {
		return nil
	}
	return &o.value
}

// textOf borrows a field's text, which is empty if the event lacks it.
func textOf(p *dec.Packet, f *dec.Field) []byte {
	if !numberOf(p, f).known || f.Blob == 0 {
		return nil
	}
	return p.Blobs[f.Blob]
}

// valueName names one of a field's values, or else gives it in hex.
func valueName(f *dec.Field, value uint64) string {
	var names *dec.Enum
	if len(f.Type.Enums) > 0 {
		names = f.Type.Enums[0]
	}
	return names.NameOf(value)
}

// command is what one event adds to the figures.
type command struct {
	failed, unanswered bool
	bytes              int
	depth, latency     optional
	split              Split
	hasSplit           bool
}

func (f *commandFields) read(p *dec.Packet) command {
	c := command{failed: numberOf(p, f.failed).value != 0, bytes: int(numberOf(p, f.bytes).value), depth: numberOf(p, f.depth)}
	if numberOf(p, f.endless).value != 0 {
		return c
	}
	c.unanswered, c.latency = numberOf(p, f.noResponse).value != 0, numberOf(p, f.latency)
	host, fabric, target := numberOf(p, f.host), numberOf(p, f.fabric), numberOf(p, f.target)
	c.split, c.hasSplit = Split{int64(host.value), int64(fabric.value), int64(target.value)}, host.known && fabric.known && target.known
	return c
}
