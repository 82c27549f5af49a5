package trace

import (
	"encoding/binary"
	"fmt"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// key names a packet's conversation. From the top: an id, the rule that gave it counted from 1, and the packet's direction.
type key uint64

const ruleBits, maxRules = 5, 1<<ruleBits - 1

func newKey(rule int, id uint64, direction uint8) key {
	return key((id<<ruleBits|uint64(rule))<<1 | uint64(direction&1))
}

func (k key) id() uint64       { return uint64(k >> (ruleBits + 1)) }
func (k key) rule() int        { return int(k >> 1 & maxRules) }
func (k key) direction() uint8 { return uint8(k & 1) }

// context chooses the row of slots against which an event is written.
func (k key) context() int { return int((k.id()<<1 | uint64(k.direction())) % contexts) }

// keyExpr is one way to tell a conversation.
type keyExpr struct {
	rule    int
	recent  bool
	values  []*dec.Expr
	readers []keyReader // once it is bound to a shape
}

// keyReader reads one value of a key.
type keyReader struct {
	*dec.Reader
	word  dec.Word // stands in for the reader, if plain
	plain bool
	// address says that the word is an IPv4 address, whose bytes are hashed like any others.
	address bool
}

func newKeyReader(reader *dec.Reader) keyReader {
	if reader.Num != nil {
		word, plain := dec.WordOf(reader)
		return keyReader{Reader: reader, word: word, plain: plain}
	}
	high, low := dec.AddressOf(reader)
	return keyReader{Reader: reader, word: low, address: low != dec.Word{} && high == dec.Word{}}
}

// classifier gives events their conversations.
type classifier struct {
	keys  []keyExpr
	sides event.Sides
	// recent remembers the conversation of the latest packet with each key of a rule that is Recent.
	recent [4093]struct {
		id  uint64
		key key
	}
	// remembered spares working out that key again: it has, by a conversation's side, its place in recent.
	remembered [512]uint16
}

// newClassifier leaves out the keys that do not compile, since a user's decoders may have replaced their fields.
func newClassifier(program *dec.Program, rules []event.Conversation) (*classifier, []dec.Usage, error) {
	if len(rules) > maxRules {
		return nil, nil, fmt.Errorf("the engine has %d rules for conversations, above the limit of %d", len(rules), maxRules)
	}
	c := &classifier{sides: event.SidesOf(program)}
	var uses []dec.Usage
	for i, rule := range rules {
		for _, texts := range rule.Keys {
			k := keyExpr{rule: i + 1, recent: rule.Recent}
			for _, text := range texts {
				value, err := program.Expr(dec.Plain("conversation", text))
				if err == nil {
					k.values, uses = append(k.values, value), append(uses, value.Usage)
				}
			}
			if len(k.values) == len(texts) {
				c.keys = append(c.keys, k)
			}
		}
	}
	return c, uses, nil
}

// bind returns the keys that events of a shape may have.
func (c *classifier) bind(s *dec.Shape) (keys []keyExpr) {
	for _, k := range c.keys {
		for _, value := range k.values {
			reader := value.Bind(s)
			if !reader.Fixed || reader.State == dec.Known {
				k.readers = append(k.readers, newKeyReader(reader))
			}
		}
		if len(k.readers) == len(k.values) {
			keys = append(keys, k)
		}
	}
	return keys
}

// id returns a lone number as it is, and otherwise a hash in which the order of the values does not count.
func (k *keyExpr) id(p *dec.Packet) (id uint64, known bool) {
	for i := range k.readers {
		var value uint64
		var state dec.State
		switch reader := &k.readers[i]; {
		case reader.plain:
			value, state = reader.word.Load(p), dec.Known
		case reader.address:
			var data [4]byte
			binary.BigEndian.PutUint32(data[:], uint32(reader.word.Load(p)))
			value, state = hashOf(data[:]), dec.Known
		case reader.Num != nil:
			value, state = reader.Num(p)
		default:
			data, length, known := reader.Bytes(p)
			if len(data) < length {
				return 0, false
			}
			value, state = hashOf(data), known
		}
		if state != dec.Known {
			return 0, false
		}
		if len(k.readers) == 1 {
			return value, true
		}
		id += mix(value)
	}
	return id, true
}

func mix(v uint64) uint64 {
	v = (v + 1) * 0x9e3779b97f4a7c15
	v = (v ^ v>>32) * 0xd6e8feb86659fd93
	return v ^ v>>32
}

func hashOf(data []byte) (hash uint64) {
	for _, b := range data {
		hash = (hash ^ uint64(b) + 1) * 0x100000001b3
	}
	return hash
}

// first returns the key of the first rule that an event meets, and the keys of the later rules.
func (c *classifier) first(keys []keyExpr, p *dec.Packet) (key, []keyExpr) {
	for i := range keys {
		k := &keys[i]
		id, known := k.id(p)
		switch {
		case !known:
		case !k.recent:
			side, _ := c.sides.Of(p)
			return newKey(k.rule, id, side.Direction), keys[i+1:]
		case c.recent[id%uint64(len(c.recent))].id == id:
			return c.recent[id%uint64(len(c.recent))].key, nil
		}
	}
	return 0, nil
}

// classify returns a packet's key, and remembers it for the rules that are Recent.
func (c *classifier) classify(keys []keyExpr, p *dec.Packet) key {
	found, later := c.first(keys, p)
	place := &c.remembered[mix(uint64(found))%uint64(len(c.remembered))]
	if c.recent[*place].key == found {
		return found
	}
	for i := range later {
		if !later[i].recent {
			continue
		}
		if id, known := later[i].id(p); known {
			*place = uint16(id % uint64(len(c.recent)))
			entry := &c.recent[*place]
			entry.id, entry.key = id, found
			break
		}
	}
	return found
}
