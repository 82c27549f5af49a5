package live_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/hw/live"
	"github.com/ibscript/ibscript/internal/testenv"
)

// A listener reads ports, and checks what must hold of everything that they return.
type listener struct {
	*testing.T
	hw.Capture
	stop  context.CancelFunc
	clock int64
	lost  int // reported since the last frame
}

func listen(t *testing.T, in testenv.Namespace, options live.Options, names ...string) *listener {
	ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
	l := &listener{T: t, stop: stop}
	l.must(in.Do(func() (err error) {
		l.Capture, err = live.Open(ctx, names, options)
		return err
	}))
	t.Cleanup(func() { stop(); l.must(l.Close()) })
	return l
}

func (l *listener) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

// frame waits for one, whose Lost includes what was reported in the silence before it.
func (l *listener) frame() (hw.Frame, error) {
	for {
		var f hw.Frame
		err := l.Next(&f)
		if err != nil && !errors.Is(err, hw.ErrIdle) {
			return f, err
		}
		if err == nil && (f.Time < l.clock || cap(f.Data) < len(f.Data)+hw.Slack) {
			l.Fatalf("a frame at %d after %d, with %d bytes of slack", f.Time, l.clock, cap(f.Data)-len(f.Data))
		}
		l.clock, l.lost = max(l.clock, f.Time), l.lost+f.Lost
		if err == nil {
			f.Lost, l.lost = l.lost, 0
			return f.Clone(), nil
		}
	}
}

func (l *listener) expect(channel int, data []byte) hw.Frame {
	l.Helper()
	f, err := l.frame()
	l.must(err)
	if f.Channel != channel || !bytes.Equal(f.Data, data) || f.Length != len(data) {
		l.Fatalf("got %.40x (%d of %d bytes) on channel %d\nwant %.40x (%d) on %d", f.Data, len(f.Data), f.Length, f.Channel, data, len(data), channel)
	}
	return f
}

func (l *listener) expectEnd() {
	l.Helper()
	l.stop()
	if f, err := l.frame(); !errors.Is(err, io.EOF) {
		l.Fatalf("got %.40x and %v, want the end", f.Data, err)
	}
}

// numbered returns an Ethernet frame for another host, which ends in its number.
func numbered(number, size int, tags ...byte) []byte {
	data := slices.Concat([]byte{2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 2}, tags, []byte{0x88, 0xb5})
	for len(data) < size-4 {
		data = append(data, byte(len(data)+number))
	}
	return binary.BigEndian.AppendUint32(data, uint32(number))
}

func numberOf(f hw.Frame) int { return int(binary.BigEndian.Uint32(f.Data[len(f.Data)-4:])) }

func TestPortsKeepEveryByte(t *testing.T) { onBothRings(t, portsKeepEveryByte) }

func portsKeepEveryByte(t *testing.T, options live.Options) {
	lab := testenv.Lab(t, 2)
	l := listen(t, lab.Near, options, "port0")
	arrive, leave, elsewhere := testenv.Sender(t, lab.Far, "wire0"), testenv.Sender(t, lab.Near, "port0"), testenv.Sender(t, lab.Far, "wire1")
	for _, tags := range [][]byte{nil, {0x81, 0, 0x60, 100}, {0x81, 0, 0, 0}, {0x81, 0, 0xf0, 0}, {0x88, 0xa8, 0, 7, 0x81, 0, 0x20, 9}} {
		for _, size := range []int{60, 1514, 4200, 4281, 4282, 4283, 4286, 4287, 9014} {
			for _, send := range []func(...[]byte){arrive, leave} {
				before := time.Now().UnixNano()
				elsewhere(numbered(0, 60))
				send(numbered(size, size, tags...))
				if f := l.expect(0, numbered(size, size, tags...)); f.Time < before || f.Time > time.Now().UnixNano() || f.LinkType != hw.LinkEthernet {
					t.Fatalf("a frame sent at %d is %v at %d", before, f.LinkType, f.Time)
				}
			}
		}
	}
	l.expectEnd()
}

func TestLoopbackIsHeardOnce(t *testing.T) { onBothRings(t, loopbackIsHeardOnce) }

func loopbackIsHeardOnce(t *testing.T, options live.Options) {
	lab := testenv.Lab(t, 0)
	if err := lab.Near.IP("link set lo up"); err != nil {
		t.Fatal(err)
	}
	l := listen(t, lab.Near, options, "lo")
	testenv.Sender(t, lab.Near, "lo")(numbered(1, 60), numbered(2, 65000))
	l.expect(0, numbered(1, 60))
	l.expect(0, numbered(2, 65000))
	l.expectEnd()
}

func TestLinkWithoutEthernetIsCooked(t *testing.T) { onBothRings(t, linkWithoutEthernetIsCooked) }

func linkWithoutEthernetIsCooked(t *testing.T, options live.Options) {
	lab := testenv.Lab(t, 0)
	var tun *os.File
	if err := lab.Near.Do(func() (err error) {
		tun, err = os.OpenFile("/dev/net/tun", os.O_RDWR, 0)
		if err != nil {
			return err
		}
		request, _ := unix.NewIfreq("tun0") // the name is short enough
		request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
		return errors.Join(unix.IoctlIfreq(int(tun.Fd()), unix.TUNSETIFF, request), lab.Near.IP("link set tun0 up"))
	}); err != nil {
		testenv.Missing(t, "a tun device ("+err.Error()+")")
	}
	defer tun.Close()
	l := listen(t, lab.Near, options, "tun0")
	for _, size := range []int{40, 3000} {
		packet := append([]byte{0x45}, make([]byte, size)...)
		_, err := unix.Write(int(tun.Fd()), packet)
		l.must(err)
		header := []byte{0, 0, 0xff, 0xfe, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 8, 0} // to us, ARPHRD_NONE, no address, IPv4
		if f := l.expect(0, append(header, packet...)); f.LinkType != hw.LinkLinuxSLL {
			t.Errorf("the link type is %v", f.LinkType)
		}
	}
}

func TestPortsAreMergedInTimeOrder(t *testing.T) { onBothRings(t, portsAreMergedInTimeOrder) }

func portsAreMergedInTimeOrder(t *testing.T, options live.Options) {
	lab := testenv.Lab(t, 2)
	l := listen(t, lab.Near, options, "port1", "port0")
	send := []func(...[]byte){testenv.Sender(t, lab.Far, "wire1"), testenv.Sender(t, lab.Far, "wire0")}
	const frames = 3000
	done := make(chan struct{})
	go func() {
		defer close(done)
		for i := range frames {
			send[i%3%2](numbered(i, 60))
		}
	}()
	defer func() { <-done }()
	for i := range frames {
		l.expect(i%3%2, numbered(i, 60))
	}
}

func TestPromiscuousUnlessTold(t *testing.T) {
	lab := testenv.Lab(t, 2)
	listen(t, lab.Near, live.Options{BufferSize: live.MinBuffer}, "port0")
	listen(t, lab.Near, live.Options{BufferSize: live.MinBuffer, NoPromiscuous: true}, "port1")
	for port, want := range map[string]string{"port0": "promiscuity 1", "port1": "promiscuity 0"} {
		if out, err := lab.Near.Command(t.Context(), "ip", "-d", "link", "show", port).Output(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("got %s and %v, want %s", out, err, want)
		}
	}
}

func TestCarrierAmongFrames(t *testing.T) { onBothRings(t, carrierAmongFrames) }

func carrierAmongFrames(t *testing.T, options live.Options) {
	lab := testenv.Lab(t, 2)
	if err := lab.Near.IP("link set port1 down"); err != nil {
		t.Fatal(err)
	}
	l := listen(t, lab.Near, options, "port0", "port1")
	down, up := []byte("ibs\x01\x00"), []byte("ibs\x01\x01")
	l.expect(1, down)
	l.must(lab.Near.IP("link set port1 up"))
	l.expect(1, up)
	send := testenv.Sender(t, lab.Far, "wire0")
	send(numbered(1, 9000))
	l.must(lab.Near.IP("link set port0 down"))
	l.expect(0, numbered(1, 9000))
	l.expect(0, down)
	l.must(lab.Near.IP("link set port0 up"))
	l.expect(0, up)
	testenv.Sender(t, lab.Far, "wire0")(numbered(2, 60))
	l.must(lab.Near.IP("link delete port0"))
	l.expect(0, numbered(2, 60))
	l.expect(0, down)
	for range 2 {
		if _, err := l.frame(); err == nil || err.Error() != "the port port0 has vanished" {
			t.Fatalf("got %v", err)
		}
	}
}

func TestSilenceAdvancesTheClock(t *testing.T) {
	l := listen(t, testenv.Lab(t, 1).Near, live.Options{BufferSize: live.MinBuffer}, "port0")
	var f hw.Frame
	for range 20 {
		before := time.Now().Add(-3 * time.Millisecond).UnixNano()
		if err := l.Next(&f); !errors.Is(err, hw.ErrIdle) || f.Time < before || f.Time > time.Now().UnixNano() {
			t.Fatalf("got %v at %d, after %d", err, f.Time, before)
		}
	}
}

// The frames are numbered, so the test knows where each drop lies.
func TestDropsAreReportedWhereTheyLie(t *testing.T) {
	lab := testenv.Lab(t, 1)
	l := listen(t, lab.Near, live.Options{BufferSize: live.MinBuffer}, "port0")
	send := testenv.Sender(t, lab.Far, "wire0")
	sent, next, lost := 0, 0, 0
	read := func() error {
		f, err := l.frame()
		if err == nil {
			if missing := numberOf(f) - next; f.Lost != missing {
				t.Fatalf("%d frames are missing before frame %d, whose Lost is %d", missing, numberOf(f), f.Lost)
			}
			next, lost = numberOf(f)+1, lost+f.Lost
		}
		return err
	}
	for round := range 30 {
		for range 20 + round {
			send(numbered(sent, 60))
			sent++
		}
		for range 1 + round%11 {
			l.must(read())
		}
	}
	l.stop()
	err := read()
	for err == nil {
		err = read()
	}
	if !errors.Is(err, io.EOF) || l.lost == 0 || l.lost != sent-next || int(l.Info().Dropped) != lost+l.lost {
		t.Errorf("%v: the last %d frames are missing; Lost is %d there and %d before, and Dropped %d", err, sent-next, l.lost, lost, l.Info().Dropped)
	}
}

func TestDropsOnOnePortCastDoubtOnTheOthers(t *testing.T) {
	lab := testenv.Lab(t, 2)
	l := listen(t, lab.Near, live.Options{BufferSize: live.MinBuffer}, "port0", "port1")
	request, answer := testenv.Sender(t, lab.Far, "wire0"), testenv.Sender(t, lab.Far, "wire1")
	for i := range 100 {
		request(numbered(i, 60))
		if i%25 == 24 {
			answer(numbered(i, 60))
		}
	}
	for answers := 0; answers < 4; {
		f, err := l.frame()
		l.must(err)
		if (f.Lost > 0) != (f.Channel == 1) {
			t.Fatalf("frame %d of channel %d has Lost %d", numberOf(f), f.Channel, f.Lost)
		}
		answers += f.Channel
	}
}

func TestPortsThatAreRefused(t *testing.T) {
	lab := testenv.Lab(t, 1)
	for want, names := range map[string][]string{"no port is named": nil, "named twice": {"port0", "port0"}, `no port "wire0"`: {"port0", "wire0"}} {
		err := lab.Near.Do(func() error {
			_, err := live.Open(t.Context(), names, live.Options{})
			return err
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", names, err, want)
		}
	}
}
