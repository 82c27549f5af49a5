package stats

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/report/internal/netaddr"
)

const (
	// maxPaths bounds the pairs of hosts and the pausing ports, and maxPlotted the senders whose rate is kept over time.
	maxPaths, maxPlotted = 1 << 16, 256
)

// congestion counts RoCEv2 data by who sends it to whom, with its marks, CNPs and pauses.
// The ordinary packet only adds its bytes to its path. Once in a step, the paths that have any pass them on.
type congestion struct {
	options     Options
	fields      classFields
	total       Congestion
	paths       map[pathKey]*path
	pathList    []*path
	pairs       map[hostPair]*pair
	senders     map[senderKey]*sender
	receivers   map[address]*meter
	pausers     map[pauserKey]*pauser
	pauserList  []*pauser
	speeds      []float64
	reactions   map[[2]string]Reaction // by sender and receiver
	signals     [3]*counter            // marks, CNPs and pause frames
	latestPause int                    // its frame
	pausedUntil int64                  // when the last pause ends, at the lowest speed
	overflowed  bool

	// These belong to the goroutine that adds up, as do the meters.
	step, stepEnd int64
	active        []*path
	byPriority    [priorities]meter
}

type hostPair struct{ src, dst address }

// pair is the paths between two hosts. A CNP has a priority of its own, so it counts for the pair.
type pair struct {
	hostPair
	paths []*path
	cnps  int
}

type senderKey struct {
	address
	priority uint8
}

type sender struct {
	senderKey
	meter
}

type pathKey struct {
	hostPair
	priority uint8
}

// path is the data from one host to another at one priority.
type path struct {
	inStep, bytes int // these belong to the goroutine that adds up

	pair     *pair
	sender   *sender
	receiver *meter
	nextHop  [6]byte // the MAC address that its frames go to

	marks, firstMark int         // and the frame of the first
	inPause          []sightings // by speed, its packets that a pause should have stopped; nil for none
}

// classFields are what tells a packet's path.
type classFields struct {
	src, dst, dscp, tag, nextHop *dec.Expr
	roce                         *dec.Condition
}

// classReader reads them in one shape.
type classReader struct {
	src, dst      addressReader
	tag           number
	dscp, nextHop *dec.Reader
	roce          bool // version 2
}

func (f *classFields) bind(s *dec.Shape) *classReader {
	return &classReader{
		src: bindIP(f.src, s), dst: bindIP(f.dst, s),
		dscp: f.dscp.Bind(s), tag: bindNumber(f.tag, s), nextHop: f.nextHop.Bind(s),
		roce: f.roce.Bind(s).Is(dec.True),
	}
}

func bindIP(e *dec.Expr, s *dec.Shape) (r addressReader) {
	r.high, r.low = dec.AddressOf(e.Bind(s))
	r.kind = netaddr.IPv6
	if r.high == (dec.Word{}) {
		r.kind = netaddr.IPv4
	}
	return r
}

// priorityOf takes what the options say of a DSCP, or else the priority of the VLAN tag, or else the DSCP's class.
func (c *congestion) priorityOf(r *classReader, p *dec.Packet) uint8 {
	dscp := uint8(r.dscp.First(p).Num)
	if told, ok := c.options.Priorities[int(dscp)]; ok {
		return uint8(told) % priorities
	}
	if tag := uint8(r.tag.Load(p)); tag != 0 {
		return tag % priorities
	}
	return dscp / 8 % priorities
}

// pairOf returns nil if there is no room.
func (c *congestion) pairOf(hosts hostPair) *pair {
	if c.pairs[hosts] == nil && len(c.pairs) < maxPaths {
		c.pairs[hosts] = &pair{hostPair: hosts}
	}
	c.overflowed = c.overflowed || c.pairs[hosts] == nil
	return c.pairs[hosts]
}

// pathOf returns nil for a packet that is not RoCEv2, or if there is no room.
func (c *congestion) pathOf(r *classReader, p *dec.Packet) *path {
	if !r.roce {
		return nil
	}
	key := pathKey{hostPair{r.src.read(p), r.dst.read(p)}, c.priorityOf(r, p)}
	if known := c.paths[key]; known != nil {
		return known
	}
	hosts := c.pairOf(key.hostPair)
	if hosts == nil {
		return nil
	}
	if c.receivers[key.dst] == nil {
		c.receivers[key.dst] = &meter{}
	}
	added := &path{pair: hosts, sender: c.senderOf(senderKey{key.src, key.priority}), receiver: c.receivers[key.dst], nextHop: macOf(r.nextHop, p)}
	c.paths[key], c.pathList, hosts.paths = added, append(c.pathList, added), append(hosts.paths, added)
	return added
}

func (c *congestion) senderOf(key senderKey) *sender {
	s := c.senders[key]
	if s == nil {
		s = &sender{senderKey: key}
		if c.options.Plots && len(c.senders) < maxPlotted {
			s.plotted = newCounter()
		}
		c.senders[key] = s
	}
	return s
}

// addData counts a packet that has a payload. One from before the current step counts in that.
func (c *congestion) addData(to *path, time int64, bytes int) {
	if time >= c.stepEnd {
		c.endStep()
		c.step = min(time, farthest) / meterStep
		c.stepEnd = (c.step + 1) * meterStep
	}
	if to.inStep == 0 {
		c.active = append(c.active, to)
	}
	to.inStep += bytes
}

func (c *congestion) endStep() {
	var byPriority [priorities]int
	for _, p := range c.active {
		p.sender.add(c.step, p.inStep)
		p.receiver.add(c.step, p.inStep)
		byPriority[p.sender.priority] += p.inStep
		p.bytes, p.inStep = p.bytes+p.inStep, 0
	}
	c.active = c.active[:0]
	for priority, bytes := range byPriority {
		if bytes > 0 {
			c.byPriority[priority].add(c.step, bytes)
		}
	}
}

func (c *congestion) begin(compiler *compiler, o Options) {
	*c = congestion{
		options: o, pausedUntil: never, paths: map[pathKey]*path{}, pairs: map[hostPair]*pair{}, senders: map[senderKey]*sender{}, receivers: map[address]*meter{},
		pausers: map[pauserKey]*pauser{}, reactions: map[[2]string]Reaction{}, speeds: linkSpeeds, signals: [3]*counter{newCounter(), newCounter(), newCounter()},
		fields: classFields{
			src: compiler.expr("ip.src"), dst: compiler.expr("ip.dst"), dscp: compiler.expr("roce.dscp"), tag: compiler.expr("vlan.priority"),
			nextHop: compiler.expr("eth.dst"), roce: compiler.condition("roce.version == 2"),
		},
	}
	if o.LinkRate > 0 {
		c.speeds = []float64{o.LinkRate}
	}
}
