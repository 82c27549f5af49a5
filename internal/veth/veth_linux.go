// Package veth lays virtual cables between two private network namespaces, for tests and the benchmark.
package veth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A Namespace is a network namespace, by its name.
type Namespace string

// A Lab has cables from wire0, wire1… in Far to port0, port1… in Near.
// They have no addresses, so the kernel sends nothing of its own.
type Lab struct{ Near, Far Namespace }

// New needs root and iproute2. Close the Lab to remove it.
func New(cables int) (*Lab, error) {
	name := "ibscript-" + rand.Text()[:8]
	l := &Lab{Near: Namespace(name + "-near"), Far: Namespace(name + "-far")}
	err := errors.Join(l.Near.create(), l.Far.create())
	for i := 0; i < cables && err == nil; i++ {
		err = errors.Join(
			l.Near.IP(fmt.Sprintf("link add port%d mtu 9000 type veth peer name wire%[1]d mtu 9000 netns %s", i, l.Far)),
			l.Near.IP(fmt.Sprintf("link set port%d up", i)),
			l.Far.IP(fmt.Sprintf("link set wire%d up", i)))
	}
	if err != nil {
		_ = l.Close() // the first error says more
		return nil, err
	}
	return l, nil
}

// Close removes the namespaces, and the cables with them.
func (l *Lab) Close() error {
	return errors.Join(ip("netns", "delete", string(l.Near)), ip("netns", "delete", string(l.Far)))
}

func ip(args ...string) error {
	if out, err := exec.Command("ip", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("ip %s: %w: %s", strings.Join(args, " "), err, strings.TrimSpace(string(out)))
	}
	return nil
}

func (n Namespace) create() error {
	if err := ip("netns", "add", string(n)); err != nil {
		return err
	}
	return n.Do(func() error {
		err := os.WriteFile("/proc/sys/net/ipv6/conf/default/disable_ipv6", []byte("1"), 0)
		if errors.Is(err, os.ErrNotExist) { // a kernel without IPv6
			return nil
		}
		return err
	})
}

// IP runs the ip program inside the namespace.
func (n Namespace) IP(words string) error {
	return ip(slices.Concat([]string{"-n", string(n)}, strings.Fields(words))...)
}

// Command prepares a program to run inside the namespace.
func (n Namespace) Command(ctx context.Context, argv ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "ip", slices.Concat([]string{"netns", "exec", string(n)}, argv)...)
}

// Do calls a function inside the namespace. Sockets that it opens stay there.
func (n Namespace) Do(action func() error) error {
	file, err := os.Open("/run/netns/" + string(n))
	if err != nil {
		return err
	}
	defer file.Close()
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread is not used again
		err := unix.Setns(int(file.Fd()), unix.CLONE_NEWNET)
		if err == nil {
			err = action()
		}
		done <- err
	}()
	return <-done
}

// Sender opens an interface. Each Write sends one frame.
func (n Namespace) Sender(name string) (sender *os.File, err error) {
	err = n.Do(func() error {
		port, err := running(name)
		if err != nil {
			return err
		}
		fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return err
		}
		if err := unix.Bind(fd, &unix.SockaddrLinklayer{Ifindex: port.Index}); err != nil {
			return errors.Join(err, unix.Close(fd))
		}
		sender = os.NewFile(uintptr(fd), name)
		return nil
	})
	return sender, err
}

// running waits for an interface, which discards frames for a moment after its carrier has come.
func running(name string) (*net.Interface, error) {
	for range 500 {
		if port, err := net.InterfaceByName(name); err != nil || port.Flags&net.FlagRunning != 0 {
			return port, err
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil, fmt.Errorf("%s has no carrier", name)
}
