package stats

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

// spray sends messages whose packets are each delayed by up to jitter. It loses the packet of that number until a timer sends it again.
func (q *queuePair) spray(random *rand.Rand, messages int, jitter, ackAfter int64, lost int) {
	var arrived int64
	for n := range 4 * messages {
		q.now += us
		at := q.now + random.Int64N(jitter)
		if n == lost {
			at += 50 * jitter
		}
		q.emit(at, []byte{0, 1, 1, 2}[n%4], q.psn, n%4 == 3, nil, 1024)
		q.psn, arrived = q.psn+1, max(arrived+1, at)
		if n%4 == 3 {
			q.ack(arrived - q.now + ackAfter)
		}
	}
}

func (r *Report) kinds() (kinds []string) {
	for _, c := range r.Causes {
		kinds = append(kinds, c.Kind)
	}
	return kinds
}

func TestSprayingIsNoErrorAndMakesNoStraggler(t *testing.T) {
	const none = -1
	for name, c := range map[string]struct {
		ackAfter int64
		lost     int
		want     []string
	}{
		"healthy":   {us, none, []string{"reordering"}},
		"late ACKs": {200 * us, none, []string{"straggler", "reordering"}},
		"a loss":    {us, 600, []string{"sprayed_loss", "reordering"}},
	} {
		var s scene
		random := rand.New(rand.NewPCG(1, 2))
		s.connect(1, 9).spray(random, 600, 20*us, c.ackAfter, c.lost)
		for host := 2; host <= 4; host++ {
			q := s.connect(host, 9)
			for range 100 {
				for _, opcode := range []byte{0, 1, 1, 2} {
					q.packet(opcode)
					q.now += 2 * us
				}
				q.ack(0)
			}
		}
		r := s.collect(t, Options{})
		if !slices.Equal(r.kinds(), c.want) {
			t.Errorf("%s: %q", name, r.Lead())
		}
		if gaps := r.fault("gap"); gaps.Count == 0 || gaps.Unexplained() != 0 {
			t.Errorf("%s: %+v", name, gaps)
		}
	}
}

func TestAStragglerIsFoundAmongSendersThatGetCNPs(t *testing.T) {
	var s scene
	for host, ackAfter := range []int64{90 * us, 4 * us, 4 * us, 4 * us} {
		q := s.connect(host+1, 9)
		q.exchange(10, ackAfter)
		q.peer.emit(q.now, 0x81, 0, false, make([]byte, 16), 0)
	}
	if r := s.collect(t, Options{}); r.Directions.Outliers != 1 || r.Causes[0].Host != "10.0.0.1" {
		t.Errorf("%q", r.Lead())
	}
}

func TestAGapBesideASprayedConnectionIsStillAnError(t *testing.T) {
	var s scene
	s.connect(1, 9).spray(rand.New(rand.NewPCG(1, 2)), 100, 20*us, us, -1)
	q := s.connect(2, 9)
	q.now = 1000 * us
	q.exchange(3, us)
	q.psn += 4
	q.packet(4)
	if gaps := s.collect(t, Options{}).fault("gap"); gaps.Unexplained() != 1 || gaps.FirstFrame != len(s.frames) {
		t.Errorf("got %+v, want one in frame %d", gaps, len(s.frames))
	}
}

func TestOnlyTheCapturesCutsAreHarmless(t *testing.T) {
	for name, c := range map[string]struct {
		lengthOf func(i, whole int) int
		want     int
	}{
		"at one length":   {func(int, int) int { return 128 }, 0},
		"at many lengths": {func(i, _ int) int { return 128 + i }, 4},
		"by four bytes":   {func(_, whole int) int { return whole - 4 }, 4},
	} {
		var s scene
		s.connect(1, 2).send()
		for i := range s.frames {
			f := &s.frames[i]
			f.Length = c.lengthOf(i, f.Length)
			f.Data = append(f.Data, make([]byte, f.Length-len(f.Data))...)
		}
		if cut := s.collect(t, Options{}).fault("truncated"); cut.Count != 4 || cut.Unexplained() != c.want {
			t.Errorf("%s: %+v", name, cut)
		}
	}
}

func TestWhatLeadsOnTheFabricCases(t *testing.T) {
	for name, c := range map[string]struct {
		kinds  []string
		errors bool
	}{
		"spray":         {kinds: []string{"reordering"}},
		"spray-deep":    {kinds: []string{"reordering"}},
		"incast":        {kinds: []string{"throttled"}},
		"incast-deaf":   {kinds: []string{"cnp_ignored", "throttled"}},
		"pfc-ignored":   {kinds: []string{"pause_ignored", "paused"}},
		"trimmed":       {kinds: []string{"trimmed", "resends"}, errors: true},
		"nccl-lockstep": {},
		"mirror-128":    {},
		"sampled":       {kinds: []string{"sampled"}},
		"straggler":     {kinds: []string{"straggler"}},
	} {
		r := collect(t, testenv.Captures(t, "fabric", name+".pcap.gz"), Options{})
		if !slices.Equal(r.kinds(), c.kinds) {
			t.Errorf("%s: %q", name, r.Lead())
		}
		if slices.ContainsFunc(r.Errors, func(f Fault) bool { return f.Unexplained() != 0 }) != c.errors {
			t.Errorf("%s: %+v", name, r.Errors)
		}
	}
}

// The generator made 8 pairs of queue pairs, and 320 messages that are all acknowledged.
func TestEveryChannelInStepIsPaired(t *testing.T) {
	r := collect(t, testenv.Captures(t, "fabric", "nccl-lockstep.pcap.gz"), Options{})
	same(t, "pairings", r.Connections.Resolved, map[string]int{"INFERRED": 8})
	if got := r.latency("message").Count; got != 320 {
		t.Errorf("%d messages were acknowledged", got)
	}
}
