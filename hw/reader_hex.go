package hw

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/hw/internal/dump"
	"github.com/ibscript/ibscript/internal/textfile"
)

const hexFormat = "hex dump"

// hexPatience is how far into a stream its first frame is sought.
const hexPatience = 1 << 20

// beginsAsHex reports whether the first line that is no comment is a frame. It waits for no more than that line.
func (r *Reader) beginsAsHex() bool {
	for want := 4; ; want = len(r.in.rest()) + 1 {
		last := !r.in.has(want) || want > hexPatience
		if !mayBeText(r.in.rest()) {
			return false
		}
		for text := range strings.Lines(textfile.Decode(string(r.in.rest()))) {
			line, whole := bytes.CutSuffix([]byte(text), []byte("\n"))
			isFrame, blank := dump.IsFrameLine(line)
			if isFrame || dump.IsDirective(line) {
				return true
			}
			if !blank && (whole || !isText(line)) {
				return false
			}
		}
		if last {
			return false
		}
	}
}

// mayBeText judges the start of a stream.
func mayBeText(head []byte) bool {
	// UTF-16 may be cut in mid-character, which decodes as a printable one.
	return isText([]byte(textfile.Decode(string(head[:min(len(head), 64)]))))
}

// seemsMeantAsHex reports whether text that begins with no frame is a dump all the same, so that its error can name a line.
func (r *Reader) seemsMeantAsHex() bool {
	head := r.in.rest()
	if len(head) == 0 || !mayBeText(head) {
		return false
	}
	if r.dump.Start != "" {
		return true
	}
	frames, others := 0, 0
	for line := range strings.Lines(textfile.Decode(string(head))) {
		isFrame, blank := dump.IsFrameLine([]byte(strings.TrimSuffix(line, "\n")))
		if isFrame {
			frames++
		} else if !blank {
			others++
		}
	}
	return frames > 0 && frames >= others
}

func (r *Reader) startHex() error {
	parser := dump.NewHex(textfile.NewReader(&r.in))
	for _, word := range parser.Stated {
		if !r.dump.adopt(word) {
			return r.dumpError(&dump.Error{
				Cause:  fmt.Sprintf("the comment for ibscript has the unknown setting %q", word),
				Advice: "write start=eth, ip, udp, bth or lrh, and icrc=true or false",
			})
		}
	}
	err := parser.Decide(r.dump.Start.fits)
	if err != nil {
		err = r.dumpError(err)
	} else {
		err = r.readDump(hexFormat, parser)
	}
	// A list of checksums or a memory image is hex text too.
	refusal, refused := errors.AsType[*FormatError](err)
	if refused && refusal.InText && refusal.Err == nil && !parser.Directed && r.dump.Start == "" {
		refusal.Err = ErrNoCapture
	}
	return err
}

// adopt takes a setting that a dump states of itself, unless the user has stated it. It reports false for a bad one.
func (o *DumpOptions) adopt(setting string) bool {
	switch name, value, _ := strings.Cut(strings.ToLower(setting), "="); name {
	case "start":
		o.Start = cmp.Or(o.Start, Start(value))
		return o.Check() == nil
	case "icrc":
		has, err := strconv.ParseBool(value)
		o.ICRC = cmp.Or(o.ICRC, &has)
		return err == nil
	}
	return false
}
