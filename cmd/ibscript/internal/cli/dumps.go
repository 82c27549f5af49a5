package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
)

// dumpFlags say how to read a simulation's dump.
type dumpFlags struct{ *hw.DumpOptions }

func (d dumpFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(flagFunc{"string", d.setStart}, "start", "a dump's frames start at `HEADER`: eth, ip, udp, bth or lrh")
	flags.VarPF(switchFlag(&d.ICRC), "icrc", "", "a dump's packets end in their ICRC; --icrc=false if they lack it (default: not from udp or bth)").NoOptDefVal = "true"
	flags.Var(flagFunc{"string", d.addPort}, "axis", "read an AXI-Stream port of a VCD file, as `NAME=PREFIX`: tx=tb.m_axis (repeatable)")
	flags.StringVar(&d.Clock, "clock", "", "take a VCD file's beats on the rising edge of `SIGNAL`")
	flags.StringVar(&d.Reset, "reset", "", "drop a VCD file's beats while `SIGNAL` resets the design: rst, rst_n=0 or none")
	flags.Var(flagFunc{"string", d.setByteOrder}, "byte-order", "the `END` of tdata that holds the first byte in a VCD file: lsb or msb")
	completeFlag(cmd, "start", oneOf("eth", "ip", "udp", "bth", "lrh"))
	completeFlag(cmd, "byte-order", oneOf("lsb", "msb"))
	completeFlag(cmd, "axis", cobra.NoFileCompletions)
	completeFlag(cmd, "reset", oneOf("none"))
	completeFlag(cmd, "clock", cobra.NoFileCompletions)
}

func (d dumpFlags) setStart(text string) error {
	d.Start = hw.Start(strings.ToLower(text))
	return d.Check()
}

func (d dumpFlags) setByteOrder(text string) error {
	d.ByteOrder = hw.ByteOrder(strings.ToLower(text))
	return d.Check()
}

func (d dumpFlags) addPort(text string) error {
	name, prefix, found := strings.Cut(text, "=")
	if !found {
		return errors.New("write NAME=PREFIX, as in tx=tb.m_axis for the signal tb.m_axis_tdata")
	}
	d.Axis = append(d.Axis, hw.AxisPort{Name: name, Prefix: prefix})
	return d.Check()
}
