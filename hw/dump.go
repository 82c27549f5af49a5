package hw

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// DumpOptions say how to read a simulation's dump: hex text or VCD. A capture file takes no notice of them.
type DumpOptions struct {
	// Start is the first header of each frame. If it is empty, the first frames must leave no doubt.
	Start Start `json:"start,omitempty"`
	// ICRC says whether packets end in their ICRC. If it is nil they do, unless they start at UDP or the BTH.
	ICRC *bool `json:"icrc,omitempty"`
	// Axis lists the AXI-Stream ports of a VCD file. With none they are looked for.
	Axis []AxisPort `json:"axis,omitempty"`
	// Clock is the signal of a VCD file on whose rising edge a beat counts. If it is empty it is looked for.
	Clock string `json:"clock,omitempty"`
	// Reset is the signal of a VCD file that resets the ports, with =0 or =1 after it if its name does not tell at which level.
	// If it is empty it is looked for, and "none" says that there is none.
	Reset string `json:"reset,omitempty"`
	// ByteOrder says where in tdata the first byte lies.
	ByteOrder ByteOrder `json:"byte_order,omitempty"`
}

// Start names the first header of a dump's frames.
type Start string

// The headers at which a frame may start.
const (
	StartEthernet Start = "eth"
	StartIP       Start = "ip"
	StartUDP      Start = "udp"
	StartBTH      Start = "bth"
	StartLRH      Start = "lrh"
)

// AxisPort is an AXI-Stream port in a VCD file.
type AxisPort struct {
	// Name is usually "tx" or "rx".
	Name string `json:"name"`
	// Prefix is "tb.m_axis" for the signal tb.m_axis_tdata.
	Prefix string `json:"prefix"`
}

// ByteOrder says which end of a bus holds the first byte. It is empty if the user did not say.
type ByteOrder string

// The byte orders. AXI-Stream's own is FirstByteLow.
const (
	FirstByteLow  ByteOrder = "lsb"
	FirstByteHigh ByteOrder = "msb"
)

// Check reports a value that is none of the constants, or a port that is named twice.
func (o DumpOptions) Check() error {
	if !slices.Contains([]Start{"", StartEthernet, StartIP, StartUDP, StartBTH, StartLRH}, o.Start) {
		return fmt.Errorf("%q is no first header; use eth, ip, udp, bth or lrh", o.Start)
	}
	if !slices.Contains([]ByteOrder{"", FirstByteLow, FirstByteHigh}, o.ByteOrder) {
		return fmt.Errorf("%q is no byte order; use lsb if the first byte is in the low bits of tdata, or msb", o.ByteOrder)
	}
	if _, level, hasLevel := strings.Cut(o.Reset, "="); hasLevel && level != "0" && level != "1" {
		return fmt.Errorf("%q is no level of a reset; write SIGNAL=0 or SIGNAL=1", level)
	}
	for i, port := range o.Axis {
		if port.Name == "" || port.Prefix == "" {
			return errors.New("a port needs a name and a prefix, as in tx=tb.m_axis for the signal tb.m_axis_tdata")
		}
		if slices.ContainsFunc(o.Axis[:i], func(earlier AxisPort) bool { return earlier.Name == port.Name }) {
			return fmt.Errorf("two ports are named %q; give each a name of its own, such as tx and rx", port.Name)
		}
	}
	return nil
}
