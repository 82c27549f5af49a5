package dec_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
)

func samplesOf(t testing.TB, source dec.Source) (samples []sample) {
	for line := range strings.SplitSeq(source.Text, "\n") {
		if digits, ok := strings.CutPrefix(line, "#>"); ok {
			samples = append(samples, parseSample(t, digits))
		}
	}
	return samples
}

// conditionsOf compiles the conditions of a chunk's claims, except those that hold one of the given words.
func conditionsOf(t *testing.T, program *dec.Program, source dec.Source, except ...string) (conditions []*dec.Condition) {
	for line := range strings.SplitSeq(source.Text, "\n") {
		claim, isClaim := strings.CutPrefix(line, "#: ")
		verb, text, _ := strings.Cut(claim, " ")
		if isClaim && verb != "print" && !slices.ContainsFunc(except, func(word string) bool { return strings.Contains(text, word) }) {
			conditions = append(conditions, condition(t, program, text))
		}
	}
	return conditions
}

func (s sample) mutated(random *rand.Rand) sample {
	s.data = slices.Clone(s.data)
	for range min(len(s.data), random.IntN(3)) {
		s.data[random.IntN(len(s.data))] ^= 1 << random.IntN(8)
	}
	switch random.IntN(6) {
	case 0:
		s.data = s.data[:random.IntN(len(s.data)+1)]
	case 1:
		s.length = random.IntN(len(s.data) + 1)
		s.data = s.data[:s.length]
	}
	return s
}

// sameAsFresh checks that a decoder's memory of other frames does not change what it finds in this one.
func sameAsFresh(t *testing.T, program *dec.Program, used *dec.Decoder, frame sample) *dec.Packet {
	t.Helper()
	got, want := frame.decode(used), frame.decode(program.NewDecoder(nil))
	a, b := got.Shape, want.Shape
	if !slices.Equal(got.Pos, want.Pos) || !slices.Equal(a.Instances, b.Instances) || !slices.Equal(a.Nodes, b.Nodes) ||
		!slices.Equal(a.Pins, b.Pins) || !slices.Equal(a.Undecided, b.Undecided) || a.Truncated != b.Truncated || a.Problem != b.Problem {
		t.Fatalf("%x of %d bytes decodes as\n%v %+v\nbut a fresh decoder gives\n%v %+v", frame.data, frame.length, got.Pos, *a.Tree, want.Pos, *b.Tree)
	}
	return got
}

func TestCachedDecodingEqualsAFreshWalk(t *testing.T) {
	for _, source := range chunks(t, "decode") {
		t.Run(chunkName(source), func(t *testing.T) {
			program, samples, random := compile(t, source.Text), samplesOf(t, source), rand.New(rand.NewPCG(1, 2))
			used := program.NewDecoder(nil)
			for range 1500 {
				sameAsFresh(t, program, used, samples[random.IntN(len(samples))].mutated(random))
			}
		})
	}
}

// Decisions on wide fields, at many offsets, overflow the cache's entries, its signatures and the shapes.
func TestCacheSurvivesOverflow(t *testing.T) {
	program := compile(t, `
header h {
    at frame.data
    skip u8
    _ bytes[skip]
    key u16
    data rest
}
header masked {
    at h.data mask h.key & 0x1fff
    a u8 bit 0
}`)
	matcher := condition(t, program, "masked.a == h.key >> 8").Matcher()
	decoder, random := program.NewDecoder(nil), rand.New(rand.NewPCG(3, 4))
	p, data := decoder.NewPacket(), make([]byte, 80)
	for i := range 60_000 {
		skip, key := 0, random.Uint32()
		if i > 45_000 {
			skip = random.IntN(70)
		}
		data[0], data[1+skip], data[2+skip], data[3+skip] = byte(skip), byte(key>>8), byte(key), byte(key>>8)
		if got := matcher.Eval(sample{data, len(data)}.into(p, decoder)); (got == dec.True) != (key&1 == 1) {
			t.Fatalf("frame %d, %x, gave %d", i, data, got)
		}
	}
}

func TestWarmDecodingAndMatchingAllocateNothing(t *testing.T) {
	for _, source := range chunks(t, "decode") {
		program, samples := compile(t, source.Text), samplesOf(t, source)
		var matchers []*dec.Matcher
		// Regular expressions draw on a pool, which may be emptied at any time.
		for _, c := range conditionsOf(t, program, source, " matches ") {
			matchers = append(matchers, c.Matcher())
		}
		decoder := program.NewDecoder(nil)
		p := decoder.NewPacket()
		allocations := testing.AllocsPerRun(10, func() {
			for _, frame := range samples {
				frame.into(p, decoder)
				for _, m := range matchers {
					m.Eval(p)
				}
			}
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations", chunkName(source), allocations)
		}
	}
}

// Cutting a frame may make a result unknown, but never turns true into false or false into true.
func TestACutNeverChangesAnAnswer(t *testing.T) {
	for _, source := range chunks(t, "decode") {
		program := compile(t, source.Text)
		if program.Header("ip") != nil {
			continue // in a cut tunnel, a name means the innermost header that was captured
		}
		decoder := program.NewDecoder(nil)
		for _, c := range conditionsOf(t, program, source, "frame.truncated", "frame.malformed", "known(") {
			matcher := c.Matcher()
			for _, frame := range samplesOf(t, source) {
				whole := matcher.Eval(frame.decode(decoder))
				for n := range frame.data {
					if got := matcher.Eval(sample{frame.data[:n], frame.length}.decode(decoder)); got != whole && got != dec.Unknown {
						t.Errorf("%s: %s is %d on %x, but %d on its first %d bytes", chunkName(source), c, whole, frame.data, got, n)
					}
				}
			}
		}
	}
}
