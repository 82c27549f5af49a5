package stdlib_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
)

// lastOfAll comes a nanosecond after the frames with no time, so that now() tells what was forced out before the end.
func lastOfAll(frames []hw.Frame) []hw.Frame {
	end := roce(send)
	end.Time = 1
	return append(slices.Clip(frames), end)
}

func TestAChannelKeepsItsOpenCommandsUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	const most = 4096
	var frames []hw.Frame
	for i := range most + 1 {
		frames = append(frames, local(fmt.Sprintf("0400ffff 00000012 %08x 02%s %016x %s", i, zeros(7), i, zeros(32))))
	}
	script := srpScript(assignSRP + `on("io.first_frame == 1", lambda p: print(p.io.outstanding, now()))`)
	for n, want := range map[int]string{most: "4095 1", most + 1: "4096 0"} {
		if got := srpLines(t, script, lastOfAll(frames[:n])); !slices.Equal(got, []string{want}) {
			t.Errorf("%d commands: got %q, want %q", n, got, want)
		}
	}
}

func TestMessagesAwaitAnAnswerUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	const most = 4096
	request := func(psn int) hw.Frame { return local(fmt.Sprintf("0400ffff 00000012 80%06x 61626364", psn)) }
	frames := []hw.Frame{request(0), local("1100ffff 00000011 00000000 1f000001", edit{2, "0001"}, edit{6, "0002"})}
	for psn := 1; psn <= most+1; psn++ {
		frames = append(frames, request(psn))
	}
	script := srpScript(`on("msg.first_frame == 3", lambda p: print(now()))`)
	for n, want := range map[int]string{most: "1", most + 1: "0"} {
		if got := srpLines(t, script, lastOfAll(frames[:2+n])); !slices.Equal(got, []string{want}) {
			t.Errorf("%d messages: got %q, want %q", n, got, want)
		}
	}
}

func TestAMessagesDataIsKeptUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	const most, mtu = 16 << 20, 4096
	const first, middle, last = 0, 1, 2
	packet := func(opcode, psn, length int) hw.Frame {
		return local(fmt.Sprintf("%02x00ffff 00000012 %08x %s", opcode, psn, strings.Repeat("61", length)))
	}
	frames := []hw.Frame{packet(first, 0, mtu)}
	for psn := 1; psn < most/mtu-1; psn++ {
		frames = append(frames, packet(middle, psn, mtu))
	}
	frames, next := slices.Clip(frames), len(frames)
	script := srpScript(`on("msg", lambda p: print(p.msg.length, p.matches("known(msg.data[16777215:1])"), p.matches("known(msg.data)")))`)
	for want, frames := range map[string][]hw.Frame{
		"16777216 True True":  append(frames, packet(last, next, mtu)),
		"16777220 True False": append(frames, packet(middle, next, mtu), packet(last, next+1, 4)),
	} {
		if got := srpLines(t, script, frames); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
