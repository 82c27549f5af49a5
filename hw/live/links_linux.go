package live

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/hw/internal/report"
)

// A link is what netlink says of an interface.
type link struct {
	name     string
	altNames []string
	index    int32
	hardware uint16
	mtu      int
	up, gone bool
}

// A change is a port's carrier coming or going, or with err the end of the capture.
type change struct {
	time    int64
	channel int
	up      bool
	err     error
}

// A linkWatcher follows the interfaces on its own goroutine, so that changes are timed even while frames wait.
type linkWatcher struct {
	socket *os.File
	buffer []byte

	waiting atomic.Int32 // len(changes)
	lock    sync.Mutex
	changes []change
}

func newLinkWatcher() (*linkWatcher, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_ROUTE)
	if err != nil {
		return nil, err
	}
	if err := unix.Bind(fd, &unix.SockaddrNetlink{Family: unix.AF_NETLINK, Groups: unix.RTMGRP_LINK}); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return &linkWatcher{socket: os.NewFile(uintptr(fd), "netlink"), buffer: make([]byte, 64<<10)}, nil
}

// list asks for every interface. Changes that come meanwhile are folded in.
func (w *linkWatcher) list() (map[int32]link, error) {
	request := make([]byte, unix.SizeofNlMsghdr+unix.SizeofIfInfomsg)
	binary.NativeEndian.PutUint32(request, uint32(len(request)))
	binary.NativeEndian.PutUint16(request[4:], unix.RTM_GETLINK)
	binary.NativeEndian.PutUint16(request[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	for {
		if _, err := w.socket.Write(request); err != nil {
			return nil, err
		}
		links, overrun := map[int32]link{}, false
		for done := false; !done; {
			var err error
			done, err = w.receive(func(l link) { links[l.index] = l })
			if errors.Is(err, unix.ENOBUFS) {
				overrun = true
			} else if err != nil {
				return nil, err
			}
		}
		if !overrun {
			return links, nil
		}
	}
}

// receive waits for news of interfaces, and reports whether it ends a list.
func (w *linkWatcher) receive(each func(link)) (done bool, err error) {
	n, err := w.socket.Read(w.buffer)
	if err != nil {
		return false, err
	}
	messages, err := syscall.ParseNetlinkMessage(w.buffer[:n])
	for _, m := range messages {
		switch m.Header.Type {
		case unix.NLMSG_DONE:
			done = true
		case unix.NLMSG_ERROR:
			return false, errors.New("the kernel refuses to list them")
		case unix.RTM_NEWLINK, unix.RTM_DELLINK:
			// A bridge tells of its members under its own family.
			if len(m.Data) >= unix.SizeofIfInfomsg && m.Data[0] == unix.AF_UNSPEC {
				each(parseLink(&m))
			}
		}
	}
	return done, err
}

func parseLink(m *syscall.NetlinkMessage) link {
	info := (*unix.IfInfomsg)(unsafe.Pointer(&m.Data[0]))
	l := link{index: info.Index, hardware: info.Type, gone: m.Header.Type == unix.RTM_DELLINK}
	l.up = !l.gone && info.Flags&unix.IFF_LOWER_UP != 0
	attributes, _ := syscall.ParseNetlinkRouteAttr(m) // without them the link has no name to be chosen by
	for _, a := range attributes {
		switch kind := a.Attr.Type &^ unix.NLA_F_NESTED; {
		case kind == unix.IFLA_IFNAME:
			l.name = unix.ByteSliceToString(a.Value)
		case kind == unix.IFLA_PROP_LIST:
			l.altNames = parseAltNames(a.Value)
		case kind == unix.IFLA_MTU && len(a.Value) == 4:
			l.mtu = int(binary.NativeEndian.Uint32(a.Value))
		}
	}
	return l
}

// parseAltNames reads the attributes nested in IFLA_PROP_LIST, which package syscall cannot.
func parseAltNames(list []byte) (names []string) {
	for len(list) >= unix.SizeofRtAttr {
		size, kind := int(binary.NativeEndian.Uint16(list)), binary.NativeEndian.Uint16(list[2:])
		if size < unix.SizeofRtAttr || size > len(list) {
			break
		}
		if kind == unix.IFLA_ALT_IFNAME {
			names = append(names, unix.ByteSliceToString(list[unix.SizeofRtAttr:size]))
		}
		padded := (size + unix.RTA_ALIGNTO - 1) &^ (unix.RTA_ALIGNTO - 1)
		list = list[min(padded, len(list)):]
	}
	return names
}

// follow queues the changes to links, which are in the order of their channels, until the socket is closed.
func (w *linkWatcher) follow(links []link) {
	update := func(now link) {
		for channel := range links {
			was := &links[channel]
			if was.index != now.index {
				continue
			}
			if was.up != now.up {
				was.up = now.up
				w.add(change{channel: channel, up: now.up})
			}
			if now.gone {
				w.add(change{err: fmt.Errorf("the port %s has vanished", was.name)})
			}
		}
	}
	for {
		_, err := w.receive(update)
		if errors.Is(err, unix.ENOBUFS) { // news was lost, so ask how things stand
			var all map[int32]link
			all, err = w.list()
			if err == nil {
				for _, was := range links {
					now, found := all[was.index]
					update(link{index: was.index, up: now.up, gone: now.gone || !found})
				}
			}
		}
		if err != nil {
			w.add(change{err: fmt.Errorf("cannot follow the ports' carrier: %w", err)})
			return
		}
	}
}

func (w *linkWatcher) add(c change) {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.waiting.Add(1) // first, so that a reader who finds none knows that the next will be later
	c.time = time.Now().UnixNano()
	w.changes = append(w.changes, c)
}

// takeUntil returns the oldest change if it is no later than limit. An error stays in the queue.
func (w *linkWatcher) takeUntil(limit int64) (c change, ok bool) {
	w.lock.Lock()
	defer w.lock.Unlock()
	if len(w.changes) == 0 || w.changes[0].time > limit {
		return c, false
	}
	c = w.changes[0]
	if c.err == nil {
		w.changes = w.changes[1:]
		w.waiting.Add(-1)
	}
	return c, true
}

func carrierReport(time int64, channel int, up bool) hw.Frame {
	return (&hw.Frame{Data: report.Carrier(up), Time: time, LinkType: hw.LinkReport, Channel: channel}).Clone()
}
