package stats

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

const priorities = 8

// linkSender is what decides whether a pause frame is meant for a side.
type linkSender struct {
	mac      [6]byte
	priority uint8
}

// pauseRun is an unbroken pause, which its sender may have renewed.
type pauseRun struct {
	by                   [6]byte // a MAC address
	from, renewed, until int64
}

// pauses has the latest run of each priority.
type pauses [priorities]pauseRun

func (ps *pauses) take(priority int, by [6]byte, quanta uint64, time int64) {
	// A quantum at 10 Gb/s. On a faster link, the next packet shows that the pause has ended.
	const quantum = 52
	run := &ps[priority]
	running := run.by == by && time < run.until
	switch {
	case quanta == 0 && running:
		run.until = time
	case quanta == 0:
	case running:
		run.renewed, run.until = time, time+int64(quanta)*quantum
	default:
		*run = pauseRun{by, time, time, time + int64(quanta)*quantum}
	}
}

// held returns for how much of a silence a sender was paused. One that went on after the latest pause frame was not.
func (ps *pauses) held(sender linkSender, from, to int64) int64 {
	run := &ps[sender.priority%priorities]
	if run.from == run.until || run.by == sender.mac && run.by != [6]byte{} || run.renewed < from-shortestStall {
		return 0
	}
	return min(to, run.until) - max(from, run.from)
}

// listenToBrakes sees pauses and CNPs whatever the filter, since they explain the stalls of what it chooses.
func (c *Collector) listenToBrakes() {
	st, compiler := &c.traffic.stalls, &c.compiler
	pause := pauseBinder(compiler, func(priority int, by [6]byte, quanta uint64, frame *dec.Frame) {
		st.pauses.take(priority, by, quanta, frame.Time)
	})
	cnp := func(s *dec.Shape) func(*dec.Packet) {
		to := c.traffic.fields.dst.bind(s)
		return func(p *dec.Packet) {
			if h := c.traffic.connections.hosts[to.read(p)]; h != nil {
				h.throttled = p.Frame.Time
			}
		}
	}
	c.taps = append(c.taps,
		event.Tap{Filter: compiler.condition("pfc || pause"), Uses: compiler.takeUses(), Bind: pause},
		event.Tap{Filter: compiler.condition("cnp"), Bind: cnp})
}

// pauseBinder has a function called for each priority that a pause frame names.
func pauseBinder(c *compiler, take func(priority int, by [6]byte, quanta uint64, frame *dec.Frame)) func(*dec.Shape) func(*dec.Packet) {
	source, cooked := c.expr("eth.src"), c.expr("sll.address")
	enabled, each, all := c.expr("pfc.enabled"), c.expr("pfc.quanta"), c.expr("pause.quanta")
	return func(s *dec.Shape) func(*dec.Packet) {
		mac, mask, quanta, whole := source.Bind(s), bindNumber(enabled, s), each.Bind(s), bindNumber(all, s)
		if mac.Fixed && mac.State == dec.Absent {
			mac = cooked.Bind(s)
		}
		return func(p *dec.Packet) {
			by := macOf(mac, p)
			if whole.present {
				for priority := range priorities {
					take(priority, by, whole.Load(p), &p.Frame)
				}
				return
			}
			for priority, value := range quanta.All(p) {
				if value.State == dec.Known && priority < priorities && mask.Load(p)>>priority&1 != 0 {
					take(priority, by, value.Num, &p.Frame)
				}
			}
		}
	}
}

// macOf returns zeros for a frame that has none.
func macOf(field *dec.Reader, p *dec.Packet) (mac [6]byte) {
	copy(mac[:], field.First(p).Bytes)
	return mac
}
