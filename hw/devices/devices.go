// Package devices lists a machine's network ports, RDMA devices and USB instruments from sysfs,
// with what can be done with each. It opens no device and sends nothing.
package devices

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Inventory is what a machine has. Its strings come from devices, and are not safe for a terminal.
type Inventory struct {
	Ports []NetworkPort `json:"ports"`
	RDMA  []RDMADevice  `json:"rdma"`
	USB   []USBDevice   `json:"usb"`
	// Gaps says what could not be listed, and why.
	Gaps []string `json:"gaps"`
}

// List returns this machine's devices.
func List() Inventory { return list() }

// machine is what scan looks at.
type machine struct {
	// Root holds sys and proc.
	Root fs.FS
	// Access reports why a device node cannot be read and written.
	Access func(node string) error
	// Chip names an FTDI chip, and reports why it cannot be the breakout.
	Chip func(vendor, product, bcdDevice uint16) (string, error)
	// LibUSB reports why libusb cannot be used. It is called only if a module needs it.
	LibUSB func() error
}

// scan lists the devices of a Linux machine. An attribute that cannot be read is left empty.
func scan(m machine) Inventory {
	s := &scanner{machine: m, gaps: []string{}}
	rdma := s.rdmaDevices()
	ports, usb := s.networkPorts(rdma), s.usbDevices()
	if len(ports) == 0 && len(s.gaps) == 0 {
		s.gaps = append(s.gaps, "/sys/class/net lists no port; sysfs may not be mounted")
	}
	return Inventory{Ports: ports, RDMA: rdma, USB: usb, Gaps: s.gaps}
}

type scanner struct {
	machine
	gaps []string
}

// list names a folder's entries, with eth2 before eth10. A subsystem that is not loaded has no folder.
func (s *scanner) list(folder string) (names []string) {
	entries, err := fs.ReadDir(s.Root, folder)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && !errors.Is(err, fs.ErrNotExist) {
		s.gaps = append(s.gaps, fmt.Sprintf("cannot list /%s: %v", folder, pathErr.Err))
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	stem := func(name string) string { return strings.TrimRight(name, "0123456789") }
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(stem(a), stem(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	return names
}

// text reads an attribute. Many fail in ordinary states, such as the speed of a port that is down.
func (s *scanner) text(folder, attribute string) string {
	text, _ := fs.ReadFile(s.Root, path.Join(folder, attribute))
	return strings.TrimSuffix(string(text), "\n")
}

// number reads an attribute in decimal or with 0x, or returns 0.
func (s *scanner) number(folder, attribute string) int {
	n, err := strconv.ParseInt(s.text(folder, attribute), 0, 32)
	if err != nil {
		return 0
	}
	return max(int(n), 0)
}

// label reads an attribute such as "4: ACTIVE" without its number.
func (s *scanner) label(folder, attribute string) string {
	_, label, _ := strings.Cut(s.text(folder, attribute), ": ")
	return label
}

func (s *scanner) driver(folder string) string {
	target, err := fs.ReadLink(s.Root, path.Join(folder, "device/driver"))
	if err != nil {
		return ""
	}
	return path.Base(target)
}

// isShellWord reports whether text can be pasted into a shell as it is.
func isShellWord(text string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:"
	return text != "" && strings.Trim(text, plain) == ""
}

func shellWord(text string) string {
	if isShellWord(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
