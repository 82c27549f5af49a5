package cli

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// declarationFlags state what a trace cannot show.
type declarationFlags struct{ *stdlib.Options }

// addDeclarationFlags gives the flags to each command that reads a trace.
func (a *app) addDeclarationFlags(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "show", "stats", "repl":
			cmd.PreRunE = a.checkAssignments
			fallthrough
		case "verify", "view", "record", "test", "lsp":
			declarationFlags{&a.engineOptions}.register(cmd)
			completeFlag(cmd, "decode-as", a.completeProtocols)
		}
	}
}

func (d declarationFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(d.pairFlag(false), "connect", "pair the queue pairs `A,B`, each as 0x12, 10.0.0.1:0x12 or 'lid 5:0x12' (repeatable)")
	flags.Var(d.pairFlag(true), "apart", "never pair the queue pairs `A,B` (repeatable)")
	flags.Var(flagFunc{"string", d.assign}, "decode-as", "give a protocol to the connections with a matching packet, as `NAME:CONDITION` (repeatable)")
	flags.Var(flagFunc{"int", d.setMTU}, "mtu", "take `BYTES` as the path MTU where the handshake is missing")
	flags.Var(flagFunc{"duration", d.setSkew}, "skew", "allow a frame to be recorded up to `TIME` before its cause (default "+stdlib.DefaultSkew.String()+")")
	flags.VarPF(switchFlag(&d.Capture.Lossless), "lossless", "", "state that the capture holds every frame").NoOptDefVal = "true"
	flags.VarPF(switchFlag(&d.Capture.OutOfOrder), "out-of-order", "", "state that the fabric may reorder packets").NoOptDefVal = "true"
	flags.VarPF(switchFlag(&d.Capture.Exact), "exact", "", "state that the capture is perfect, as a simulation's is, so that a doubt is an error").NoOptDefVal = "true"
	flags.VarPF(switchFlag(&d.Capture.OneWay), "one-way", "", "state that the capture holds one direction only").NoOptDefVal = "true"
	flags.VarPF(switchFlag(&d.Capture.SentOrder), "sent-order", "", "give messages in the order in which they were sent, not as they end").NoOptDefVal = "true"
	completeFlag(cmd, "mtu", oneOf("256", "512", "1024", "2048", "4096"))
	for _, flag := range []string{"connect", "apart", "skew"} {
		completeFlag(cmd, flag, cobra.NoFileCompletions)
	}
}

func switchFlag(target **bool) flagFunc {
	return flagFunc{"bool", func(text string) error {
		on, err := strconv.ParseBool(text)
		*target = &on
		if err != nil {
			return errors.New("use true or false")
		}
		return nil
	}}
}

func (d declarationFlags) pairFlag(apart bool) flagFunc {
	return flagFunc{"pair", func(text string) (err error) {
		ends, pair := strings.Split(text, ","), stdlib.Pair{Apart: apart}
		if len(ends) != 2 {
			return errors.New("write two queue pairs, as in 0x11,0x12 or 10.0.0.1:0x11,10.0.0.2:0x12")
		}
		pair.A, err = stdlib.ParseEndpoint(ends[0])
		if err == nil {
			pair.B, err = stdlib.ParseEndpoint(ends[1])
		}
		d.Pairs = append(d.Pairs, pair)
		return err
	}}
}

func (d declarationFlags) assign(text string) error {
	name, cond, _ := strings.Cut(text, ":")
	name = strings.TrimSpace(name)
	if name == "" || strings.TrimSpace(cond) == "" {
		return errors.New("write NAME:CONDITION, as in 'srp:bth.dest_qp == 0x12'")
	}
	d.DecodeAs = append(d.DecodeAs, stdlib.Assignment{Protocol: name, When: cond})
	return nil
}

func (d declarationFlags) setMTU(text string) error {
	d.Capture.MTU = -1
	if mtu, ok := dec.ParseNumber(text); ok && mtu > 0 && mtu < 1<<16 {
		d.Capture.MTU = int(mtu)
	}
	return d.Capture.Check()
}

func (d declarationFlags) setSkew(text string) error {
	skew, err := dec.ParseTime(text)
	if err != nil {
		return err
	}
	d.Capture.Skew = &skew
	return d.Capture.Check()
}

// checkAssignments finds the mistakes of --decode-as before any output, for commands that compile no script.
func (a *app) checkAssignments(*cobra.Command, []string) error {
	if a.engineOptions.DecodeAs == nil {
		return nil
	}
	engine, err := a.engine()
	if err == nil {
		_, err = engine.CompileSource(runtime.Options{})
	}
	return err
}

func (a *app) completeProtocols(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if strings.Contains(typed, ":") {
		return a.completeFields(cmd, args, typed)
	}
	engine, err := a.engine()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	docs := map[string]string{}
	for _, member := range engine.Program().Enum("conn_protocol").Members {
		docs[strings.ToLower(member.Name)+":"] = member.Doc
	}
	offers, directive := candidates("", typed, docs)
	return offers, directive | cobra.ShellCompDirectiveNoSpace
}

func (d declarationFlags) setRoCEPort(text string) error {
	n, ok := dec.ParseNumber(text)
	if !ok || n == 0 || n > 65535 {
		return errors.New("a port is a number from 1 to 65535")
	}
	d.RoCEPort = uint16(n)
	return nil
}

func (d declarationFlags) setSpec(release string) error {
	spec, ok := map[string]stdlib.Spec{"1.0": stdlib.Spec10, "1.1": stdlib.Spec11}[release]
	if !ok {
		return errors.New("use 1.0, or 1.1 for any later release")
	}
	d.Spec = spec
	return nil
}
