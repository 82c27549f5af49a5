// Package usb is the little of USB that the breakout needs. Only libusb.go knows the binding.
package usb

import (
	"errors"
	"fmt"
	"time"
)

// Timeout is the longest that one transfer may take.
const Timeout = time.Second

// The failures that callers tell apart. A binding returns them for its own codes.
var (
	ErrAccess  = errors.New("permission denied")
	ErrBusy    = errors.New("in use")
	ErrGone    = errors.New("no such device")
	ErrTimeout = errors.New("no answer in time")
)

// Info is what is known of a device without opening it.
type Info struct {
	Bus, Address             int
	Vendor, Product, Release uint16 // Release is bcdDevice
}

// Place returns BUS:ADDRESS.
func (i Info) Place() string { return fmt.Sprintf("%d:%d", i.Bus, i.Address) }

// Host is the machine's USB, as it was when it was opened. Its devices are closed before it is.
type Host interface {
	Devices() []Info
	Open(Info) (Device, error)
	Close()
}

// Device is an open device. One goroutine uses it at a time.
type Device interface {
	// Serial returns the serial number, which is empty if there is none.
	Serial() (string, error)
	PacketSize(endpoint byte) (int, error)
	Claim(iface int) error
	Release(iface int) error
	DetachDriver(iface int) error
	AttachDriver(iface int) error
	// Request sends a vendor's control request that has no data.
	Request(request byte, value, index uint16) error
	// Bulk writes data, or reads into it if the endpoint's top bit is set.
	Bulk(endpoint byte, data []byte) (int, error)
	Close()
}

// Take claims an interface, from the kernel's driver if that has it. giveBack undoes both.
func Take(d Device, iface int) (giveBack func() error, err error) {
	err = d.Claim(iface)
	if err == nil {
		return func() error { return d.Release(iface) }, nil
	}
	// Detaching fails when it is another program that has the interface.
	if !errors.Is(err, ErrBusy) || d.DetachDriver(iface) != nil {
		return nil, err
	}
	if err := d.Claim(iface); err != nil {
		_ = d.AttachDriver(iface) // the first error says more
		return nil, err
	}
	return func() error { return errors.Join(d.Release(iface), d.AttachDriver(iface)) }, nil
}
