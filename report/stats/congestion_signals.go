package stats

import (
	"cmp"
	"fmt"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// The places in congestion.signals.
const (
	markSignal = iota
	cnpSignal
	pauseSignal
)

// The members of qos_kind that the statistics tell apart.
const keptRate, oddDSCP = "KEPT_RATE", "ODD_DSCP"

// listenToCongestion taps the rare events. The data comes by way of the traffic.
func (c *Collector) listenToCongestion() {
	if !c.reaches(nil) {
		return
	}
	counts := &c.traffic.congestion
	listen := func(header, when string, bind func(*dec.Shape) func(*dec.Packet)) {
		c.listen(event.Tap{Level: c.compiler.level(header), Filter: c.compiler.condition(when), Uses: c.compiler.takeUses(), Bind: bind})
	}
	listen("", "(ip.ecn == CE || roce.ecn == CE) && !copy && !rc.mirrored", counts.bindMark)
	listen("", "cnp && roce && !copy", counts.bindCNP)
	listen("", "pfc || pause", pauseBinder(&c.compiler, counts.pause))
	listen("qos", "qos", counts.eventBinder(&c.compiler))
}

func (c *congestion) signal(which int, frame *dec.Frame) {
	if c.options.Plots {
		c.signals[which].add(floorDiv(frame.Time, meterStep), 1)
	}
}

func (c *congestion) bindMark(s *dec.Shape) func(*dec.Packet) {
	r := c.fields.bind(s)
	return func(p *dec.Packet) {
		c.total.CEMarks++
		c.signal(markSignal, &p.Frame)
		if marked := c.pathOf(r, p); marked != nil {
			marked.marks, marked.firstMark = marked.marks+1, cmp.Or(marked.firstMark, p.Frame.Number)
		}
	}
}

func (c *congestion) bindCNP(s *dec.Shape) func(*dec.Packet) {
	r := c.fields.bind(s)
	return func(p *dec.Packet) {
		c.total.CNPs++
		c.signal(cnpSignal, &p.Frame)
		if !r.roce {
			return
		}
		if hosts := c.pairOf(hostPair{r.dst.read(p), r.src.read(p)}); hosts != nil {
			hosts.cnps++
		}
	}
}

func (c *congestion) pause(priority int, by [6]byte, quanta uint64, frame *dec.Frame) {
	if frame.Number != c.latestPause {
		c.total.Pauses, c.latestPause = c.total.Pauses+1, frame.Number
		c.signal(pauseSignal, frame)
	}
	key := pauserKey{by, uint8(priority)}
	port := c.pausers[key]
	if port == nil {
		if len(c.pausers) == maxPaths {
			c.overflowed = true
			return
		}
		port = &pauser{pauserKey: key, firstFrame: frame.Number, paused: make([]int64, len(c.speeds)), began: make([]int64, len(c.speeds))}
		c.pausers[key], c.pauserList = port, append(c.pauserList, port)
	}
	port.noteBreaks(frame.Time, c.speeds)
	port.take(frame.Time, quanta, c.speeds)
	c.pausedUntil = max(c.pausedUntil, frame.Time+pauseTime(quanta, c.speeds[0]))
}

// eventBinder takes what the tracker has found of single queue pairs.
func (c *congestion) eventBinder(compiler *compiler) func(*dec.Shape) func(*dec.Packet) {
	getters := map[string]*dec.Getter{}
	for _, name := range []string{"kind", "sender", "receiver", "dest_qp", "dscp", "usual_dscp", "cnps", "rate_before", "rate_after", "first_frame", "start", "end"} {
		getters[name] = compiler.expr("qos." + name).Getter()
	}
	kinds := compiler.program.Enum("qos_kind")
	take := func(p *dec.Packet) {
		text := func(name string) string { return string(getters[name].First(p).Bytes) }
		number := func(name string) int {
			if value := getters[name].First(p); value.State == dec.Known {
				return int(value.Num)
			}
			return 0
		}
		kind, hosts := kinds.NameOf(uint64(number("kind"))), [2]string{text("sender"), text("receiver")}
		if kind == oddDSCP {
			to := fmt.Sprintf("%s QP %#x", hosts[1], number("dest_qp"))
			c.total.OddDSCP = append(c.total.OddDSCP, OddDSCP{hosts[0], to, number("dscp"), number("usual_dscp"), number("first_frame")})
			return
		}
		reaction := Reaction{
			Kind: kind, CNPs: number("cnps"), Duration: int64(number("end") - number("start")),
			RateBefore: float64(number("rate_before")), RateAfter: float64(number("rate_after")), FirstFrame: number("first_frame"),
		}
		if reaction.outranks(c.reactions[hosts]) {
			c.reactions[hosts] = reaction
		}
	}
	return func(*dec.Shape) func(*dec.Packet) { return take }
}

func (r Reaction) outranks(other Reaction) bool {
	if kept := r.Kind == keptRate; kept != (other.Kind == keptRate) {
		return kept
	}
	return r.CNPs > other.CNPs
}
