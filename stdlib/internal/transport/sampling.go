package transport

// A sampler keeps one frame in so many, and the file does not say so. Then most requests skip PSNs, and the gaps never
// fill. A sniffer that drops bursts leaves few gaps, and a sprayed connection fills its own.

const (
	// leastSkips is how many requests must have skipped PSNs.
	leastSkips = 16
	// sparse is a rate of sampling that no choice among paths could look like, so that it needs no proof.
	sparse = 16
	// blindAfter is how many missing PSNs an ACK must pass, to show that the capture may lack an earlier ACK.
	blindAfter = 8
)

// samples estimates how much of the traffic a trace holds.
type samples struct {
	// seen and missing count PSNs, but for the first of each flow.
	seen, missing int64
	// skips counts the requests that skipped PSNs, fills those that came late, and lacked the gaps that were surely the capture's.
	skips, fills, lacked int64
	// stated is the rate that the source gives, and rate the N of "1 in N". Both are 0 if all frames are captured.
	stated, rate int64
}

func (s *samples) skip(psns int64) {
	s.skips++
	s.missing += psns
	s.estimate()
}

func (s *samples) fill(psns int64) {
	s.fills++
	s.seen, s.missing = s.seen+psns, s.missing-psns
}

func (s *samples) estimate() {
	s.rate = s.stated
	gaps := max(s.skips, s.lacked)
	if s.rate != 0 || gaps < leastSkips || 4*gaps < s.seen || 4*s.missing < 3*s.seen || s.seen <= 0 {
		return
	}
	rate := 1 + (s.missing+s.seen/2)/s.seen
	if s.lacked >= leastSkips/2 || rate >= sparse && sparse*s.fills < s.skips {
		s.rate = rate
	}
}

// widen lets a flow of a sampled trace skip as far as its samples may lie apart.
func (s *samples) widen(f *flow) {
	const unlikely = 32 // times the mean
	f.horizon = max(f.horizon, min(unlikely*s.rate, maxSpan/2))
}

// isSampled reports whether the trace holds only some frames. One that is declared lossless is taken at its word.
func (t *tracking) isSampled() bool {
	return t.samples.rate > 0 && (t.samples.stated > 0 || !t.lossless())
}

// passHole takes an acknowledgement of PSNs that the capture lacks.
func (t *tracking) passHole(psns int64, p *packet) {
	t.samples.lacked++
	if psns >= blindAfter {
		t.blindIn = p.frame.Number
	}
}
