package stdlib_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

const modelMTU = 256

// request is one packet that the model's requester sends.
type request struct {
	opcode, psn, span, length int
	size                      int // the DMA length
	message                   int // how many messages end with it or before
}

// link is a plain go-back-N requester and responder, with a tap between them and losses on both sides of it.
type link struct {
	random        *rand.Rand
	loss, tapLoss int // in 1,000
	base          int // the first PSN
	qp            int // added to both QP numbers
	// Each packet makes two hops, to the tap and on from it. lostHops are counted from 1.
	hops           int
	lostHops       []int
	requests       []request
	messages       []string
	frames         []hw.Frame
	now            int64
	done, expected int // PSNs that the requester has had answered, and that the responder has executed
	msn, sends     int
	nakSent        bool
}

func (l *link) post() {
	psn := 0
	if n := len(l.requests); n > 0 {
		psn = l.requests[n-1].psn + l.requests[n-1].span
	}
	op, size := 1+l.random.IntN(3), 4*l.random.IntN(250)
	l.messages = append(l.messages, fmt.Sprint(op, size))
	packets := max(1, (size+modelMTU-1)/modelMTU)
	if op == 3 {
		l.requests = append(l.requests, request{0x0c, psn, packets, 0, size, len(l.messages)})
		return
	}
	for i := range packets {
		r := request{6*(op-1) + position(i, packets, [4]int{0, 1, 2, 4}), psn + i, 1, min(modelMTU, size-i*modelMTU), size, len(l.messages)}
		if i < packets-1 {
			r.message--
		}
		l.requests = append(l.requests, r)
	}
}

// position chooses among the opcodes for FIRST, MIDDLE, LAST and ONLY.
func position(i, n int, opcodes [4]int) int {
	switch {
	case n == 1:
		return opcodes[3]
	case i == 0:
		return opcodes[0]
	case i == n-1:
		return opcodes[2]
	}
	return opcodes[1]
}

// carry sends a packet past the tap, and reports whether it arrives.
func (l *link) carry(back bool, opcode, psn int, rest string) bool {
	l.now += 2_000
	if !l.hop() {
		return false
	}
	qp, ackReq, edits := 0x12, 0x80, []edit{{4, fmt.Sprintf("%04x", uint16(l.now/2000))}}
	if back {
		qp, ackReq, edits = 0x11, 0, append(edits, edit{12, "c0000202c0000201"})
	}
	f := roce(fmt.Sprintf("%02x00ffff 00%06x %02x%06x %s", opcode, qp+l.qp, ackReq, (l.base+psn)&0xffffff, rest), edits...)
	f.Time = l.now
	if l.random.IntN(1000) >= l.tapLoss {
		l.frames = append(l.frames, f)
	}
	return l.hop()
}

func (l *link) hop() (survives bool) {
	l.hops++
	return l.random.IntN(1000) >= l.loss && !slices.Contains(l.lostHops, l.hops)
}

// burst sends a window of requests from the first that is not answered, and then their answers.
func (l *link) burst() {
	var arrived []request
	from := slices.IndexFunc(l.requests, func(r request) bool { return r.psn+r.span > l.done })
	l.sends = max(l.sends, min(len(l.requests), from+1+l.random.IntN(12)))
	for _, r := range l.requests[from:l.sends] {
		reth, skip := "", max(0, l.done-r.psn)
		r.psn, r.span, r.size = r.psn+skip, r.span-skip, r.size-skip*modelMTU
		if r.opcode == 6 || r.opcode == 0x0a || r.opcode == 0x0c {
			reth = fmt.Sprintf("%016x 00000005 %08x", 0x1000+skip*modelMTU, r.size)
		}
		if l.carry(false, r.opcode, r.psn, reth+zeros(r.length)) {
			arrived = append(arrived, r)
		}
	}
	for _, r := range arrived {
		l.respond(r)
	}
	if l.done < l.requests[l.sends-1].psn+l.requests[l.sends-1].span {
		l.now += 5_000_000
	}
}

func (l *link) respond(r request) {
	switch {
	case r.psn > l.expected:
		if !l.nakSent && l.carry(true, 0x11, l.expected, fmt.Sprintf("60%06x", l.msn)) {
			l.acknowledge(l.expected)
		}
		l.nakSent = true
		return
	case r.psn == l.expected:
		l.expected, l.msn, l.nakSent = r.psn+r.span, r.message, false
	}
	aeth := fmt.Sprintf("1f%06x", l.msn)
	if r.opcode != 0x0c {
		if l.carry(true, 0x11, l.expected-1, aeth) {
			l.acknowledge(l.expected)
		}
		return
	}
	for i := range r.span {
		opcode, header := position(i, r.span, [4]int{0x0d, 0x0e, 0x0f, 0x10}), aeth
		if opcode == 0x0e {
			header = ""
		}
		if l.carry(true, opcode, r.psn+i, header+zeros(min(modelMTU, r.size-i*modelMTU))) {
			l.acknowledge(r.psn)
			if l.done == r.psn+i {
				l.done++
			}
		}
	}
}

// acknowledge completes sends and writes below a PSN, as far as the first unfinished read.
func (l *link) acknowledge(end int) {
	for _, r := range l.requests {
		if r.psn == l.done && r.psn < end && r.opcode != 0x0c {
			l.done++
		}
	}
}

func simulate(seed, loss, tapLoss int) *link {
	return (&link{loss: loss, tapLoss: tapLoss, base: 0xffffff - seed%100}).run(seed, 40)
}

func (l *link) run(seed, messages int) *link {
	l.random = rand.New(rand.NewPCG(uint64(seed), 1))
	for range messages {
		l.post()
	}
	for last := l.requests[len(l.requests)-1]; l.done < last.psn+last.span; {
		l.burst()
	}
	return l
}

func TestLegalRecoveryIsNeverAnError(t *testing.T) {
	testenv.Long(t)
	for seed := range 240 {
		loss, tapLoss := []int{0, 10, 40}[seed%3], []int{0, 0, 20, 150}[seed/3%4]
		l := simulate(seed, loss, tapLoss)
		for _, f := range verify(t, checks(), l.frames...).Findings {
			symptom := slices.Contains([]string{"rc.psn-gap", "rc.nak-sequence", "rc.retransmit", "rc.read-gap", "rc.go-back-n"}, f.Rule)
			// An ACK of a request that the tap missed, and then its resend, look just like an ACK that is ahead.
			symptom = symptom || f.Rule == "rc.ack-unsent" && tapLoss > 0
			if f.Severity == runtime.SeverityError || f.Severity != runtime.SeverityInfo && (loss == 0 || !symptom) || f.Rule == "rc.go-back-n" && loss == 0 || loss+tapLoss == 0 {
				t.Errorf("seed %d, loss %d, at the tap %d: %s@%d: %s", seed, loss, tapLoss, f.Rule, f.Frame, f.Message)
			}
		}
	}
}

func TestOneLossIsAtMostOneFindingOnItsSideOfTheTap(t *testing.T) {
	const seed, messages = 2, 5
	found := 0
	for hop := range (&link{}).run(seed, messages).hops {
		findings := verify(t, checks(), (&link{lostHops: []int{hop + 1}}).run(seed, messages).frames...).Findings
		found += len(findings)
		for _, f := range findings {
			wrongSide := []string{"lost after", "lost before"}[hop%2]
			if len(findings) > 1 || f.Severity != runtime.SeverityWarning || strings.Contains(f.Message, wrongSide) {
				t.Errorf("hop %d: %s@%d: %s", hop+1, f.Rule, f.Frame, f.Message)
			}
		}
	}
	if found < messages {
		t.Errorf("only %d losses were found", found)
	}
}

func TestConnectionsWithEqualPSNsAndLossesAreNeverPairedWrongly(t *testing.T) {
	paired := 0
	for seed := range 100 {
		var frames []hw.Frame
		for twin := range 3 {
			l := &link{loss: 15, tapLoss: seed % 2 * 50, qp: 16 * twin, now: int64(twin * (seed%7*3000 + 1))}
			frames = append(frames, l.run(seed+twin/2*1000, 6).frames...)
		}
		slices.SortStableFunc(frames, func(a, b hw.Frame) int { return cmp.Compare(a.Time, b.Time) })
		for _, row := range columns(t, frames, "conn.resolved == INFERRED && !conn.provisional", "conn.src_qp", "conn.dest_qp") {
			paired++
			if atoi(row[0])/16 != atoi(row[1])/16 {
				t.Fatalf("seed %d: paired %v", seed, row)
			}
		}
	}
	if paired == 0 {
		t.Error("nothing was paired")
	}
}

func TestReadRequestsWithPayloadsDoNotUseUpTheRoomForMessages(t *testing.T) {
	const count = 8500 // of 4 KB, which is more than a direction holds
	var frames []hw.Frame
	for psn := range count {
		frames = append(frames, roce(fmt.Sprintf("0c00ffff 00000012 00%06x 0000000000001000 00000005 00000004 %s", psn, zeros(4096))))
	}
	if got := len(columns(t, frames, "msg")); got != count {
		t.Errorf("%d reads gave %d messages", count, got)
	}
}

func TestAnUnansweredReadIsNotATruncatedFrame(t *testing.T) {
	frames := []hw.Frame{roce("0c00ffff 00000012 00000007 0000000000001000 00000005 00000040")}
	if got := columns(t, frames, "msg.status == UNANSWERED && !frame.truncated", "msg.length"); len(got) != 1 || got[0][0] != "64" {
		t.Errorf("got %v, want one message of 64 bytes", got)
	}
}

func TestMessagesAreSelectedByWhatTheirFramesLack(t *testing.T) {
	datagram := roce("6400ffff 00000012 00000007 00000001 00000011 61626364")
	for cond, f := range map[string]hw.Frame{
		"!eth": local(send), "!lrh": roce(send), "!conn": datagram, "eth && !frame.truncated": roce(send), "frame.truncated": cut(roce(send), 56),
	} {
		if got := columns(t, []hw.Frame{f}, "msg && "+cond); len(got) != 1 {
			t.Errorf("msg && %s selects %d messages, want 1", cond, len(got))
		}
	}
}

func TestEachMessageIsDeliveredOnce(t *testing.T) {
	for seed := range 120 {
		l := simulate(seed, []int{0, 10, 40}[seed%3], 0)
		// A capture that begins after a lost first packet lacks the start of the first message.
		if first := columns(t, l.frames[:1], "bth", "bth.psn"); atoi(first[0][0]) != l.base {
			continue
		}
		var got []string
		for _, row := range columns(t, l.frames, "msg.status == OK && msg.complete", "msg.op", "len(msg.data)") {
			got = append(got, row[0]+" "+row[1])
		}
		if all := columns(t, l.frames, "msg"); len(all) != len(l.messages) || !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(l.messages))) {
			t.Errorf("seed %d: %d messages, of which %d are whole; %d were sent", seed, len(all), len(got), len(l.messages))
		}
	}
}

// FuzzConnections reads each three bytes as a packet: who sends, an opcode, a step of the PSN, a size and a pause.
func FuzzConnections(f *testing.F) {
	random := rand.New(rand.NewPCG(7, 7))
	seeds := 60
	if testing.Short() {
		seeds = 6
	}
	for range seeds {
		seed := make([]byte, 450)
		for i := range seed {
			seed[i] = byte(random.Uint32())
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var frames []hw.Frame
		var psn, now int
		for b := range slices.Chunk(data[:len(data)/3*3], 3) {
			psn, now = psn+[]int{0, 1, 1, 1, 1, 2, -1, -1, -3, 5, 1, 0, 1, -2, 1, 70000 * int(b[2]/250)}[b[1]&15], now+[]int{0, 1000, 300_000, 2e9}[b[2]&3]
			var edits []edit
			if b[1]&0x10 != 0 {
				edits = []edit{{12, "c0000202c0000201"}}
			}
			opcode, size := b[0]&0x1f|b[0]&b[2]&0x20, []int{0, 4, 256, 1024}[b[2]>>2&3]
			header := fmt.Sprintf("%02x00000000000000 00000005 %08x", []int{0x1f, 0x60, 0x21, 0x62}[b[0]>>6], 300*int(b[2]>>4))
			frame := roce(fmt.Sprintf("%02x00ffff 00%06x 80%06x %s", opcode, 0x11+b[1]>>7, psn&0xffffff, (header + zeros(size))[:34+2*max(0, size-16)]), edits...)
			frame.Time = int64(now)
			if b[1]&0x60 == 0x60 {
				frame = cut(frame, 56)
			}
			frames = append(frames, frame)
		}
		verify(t, checks(), frames...)
		if messages := columns(t, frames, "msg", "msg.data"); len(messages) > len(frames) {
			t.Errorf("%d frames gave %d messages", len(frames), len(messages))
		}
	})
}
