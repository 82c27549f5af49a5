package hw

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An sFlow datagram holds the starts of several frames, and each becomes a frame in its place. That is done only in
// a collector's capture. Among RDMA traffic itself, the samples would pass for stray copies of it.

const (
	// sflowPatience is how many frames are searched for the first sample.
	sflowPatience = 1000
	// maxSamplers bounds the channels. Further ports share one more.
	maxSamplers = 4096
)

// SamplePrefix begins the comment of a frame that sFlow has sampled. The comment keeps the rate in any file that the frame is written to.
const SamplePrefix = "sFlow sample, 1 in "

// Sampling returns N for a frame that sFlow has sampled as one in N, and otherwise 0.
func (f *Frame) Sampling() int {
	for _, comment := range f.Comments {
		if rest, ok := strings.CutPrefix(comment, SamplePrefix); ok {
			digits, _, _ := strings.Cut(rest, ",")
			rate, _ := strconv.ParseUint(digits, 10, 31) // 0 if it is no number
			return int(rate)
		}
	}
	return 0
}

// unpacker yields the samples in a parser's frames.
type unpacker struct {
	read     func(*Frame) error
	records  int
	found    bool // there has been a sample
	ended    bool // the capture is no collector's
	datagram Frame
	samples  []flowSample
	given    int
	channels map[sampler]int
}

// mayHoldSamples reports whether the frames in the buffer are a collector's, or those of a stream leave it open.
func (r *Reader) mayHoldSamples() bool {
	if r.state == nil {
		return false
	}
	start := Position{format: r.info.Format, offset: r.in.offset(), parserState: r.state()}
	probe := unpacker{read: start.over(r.in.rest()).Next}
	var f Frame
	for !probe.ended && probe.records < sflowPatience {
		if probe.advance(&f) != nil {
			break
		}
	}
	return !probe.ended && (probe.found || r.size == 0)
}

// unpackSamples leaves the reader without positions, since a record may now be several frames.
func (r *Reader) unpackSamples() {
	u := &unpacker{read: r.next, channels: map[sampler]int{}}
	parser, usual := r.next, r.usual
	r.usual, r.state, r.unpacks = nil, nil, true
	r.next = func(f *Frame) error {
		if u.ended {
			r.next, r.usual = parser, usual
		}
		return u.next(f)
	}
}

// advance reads a record, and finds its samples.
func (u *unpacker) advance(f *Frame) error {
	u.samples, u.given = u.samples[:0], 0
	err := u.read(f)
	if err != nil || u.ended {
		return err
	}
	u.records++
	in := carriedBy(f)
	u.ended = in.rdma || f.Sampling() > 0 || !u.found && u.records > sflowPatience
	if u.ended {
		return nil
	}
	// Only at sFlow's own port is a datagram believed that is cut or damaged.
	samples, exact := parseSFlow(u.samples, in.payload)
	if exact || in.port == sflowPort {
		u.samples, u.found = samples, u.found || len(samples) > 0
	}
	return nil
}

func (u *unpacker) next(f *Frame) error {
	if u.given == len(u.samples) {
		err := u.advance(f)
		if err != nil || len(u.samples) == 0 {
			return err
		}
		u.datagram = *f
	}
	s := &u.samples[u.given]
	setFrame(f, s.data, s.length, s.link)
	f.Time, f.Channel = u.datagram.Time, u.channel(s.sampler)
	f.Comments = []string{fmt.Sprintf("%s%d, from %s port %d, in record %d", SamplePrefix, max(s.rate, 1), s.agent, s.port, u.records)}
	if u.given == 0 {
		f.Comments, f.Lost = slices.Concat(f.Comments, u.datagram.Comments), u.datagram.Lost
	}
	u.given++
	return nil
}

// channel numbers the switches' ports as they appear.
func (u *unpacker) channel(s sampler) int {
	channel, known := u.channels[s]
	if known {
		return channel
	}
	channel = len(u.channels)
	if channel < maxSamplers {
		u.channels[s] = channel
	}
	return channel
}
