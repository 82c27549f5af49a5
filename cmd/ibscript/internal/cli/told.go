package cli

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// toldFlags state what a trace cannot show.
type toldFlags struct {
	capture  stdlib.Capture
	pairs    []stdlib.Pair
	decodeAs []stdlib.Assignment
}

// addToldFlags gives the flags to each command that reads a trace.
func (a *app) addToldFlags(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "show", "stats", "repl":
			cmd.PreRunE = a.checkAssignments
			fallthrough
		case "verify", "record", "test":
			a.told.register(cmd)
			completeFlag(cmd, "decode-as", a.completeProtocols)
		}
	}
}

func (t *toldFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(t.pairFlag(false), "connect", "pair the queue pairs `A,B`, each as 0x12, 10.0.0.1:0x12 or 'lid 5:0x12' (repeatable)")
	flags.Var(t.pairFlag(true), "apart", "never pair the queue pairs `A,B` (repeatable)")
	flags.Var(flagFunc{"string", t.assign}, "decode-as", "give a protocol to the connections with a matching packet, as `NAME:CONDITION` (repeatable)")
	flags.Var(flagFunc{"int", t.setMTU}, "mtu", "take `BYTES` as the path MTU where the handshake is missing")
	flags.Var(flagFunc{"duration", t.setSkew}, "skew", "allow a frame to be recorded up to `TIME` before its cause (default "+stdlib.DefaultSkew.String()+")")
	flags.VarPF(switchFlag(&t.capture.Lossless), "lossless", "", "state that the capture holds every frame").NoOptDefVal = "true"
	flags.VarPF(switchFlag(&t.capture.OutOfOrder), "out-of-order", "", "state that the fabric may reorder packets").NoOptDefVal = "true"
	flags.VarPF(switchFlag(&t.capture.Exact), "exact", "", "state that the capture is perfect, as a simulation's is, so that a doubt is an error").NoOptDefVal = "true"
	flags.VarPF(switchFlag(&t.capture.OneWay), "one-way", "", "state that the capture holds one direction only").NoOptDefVal = "true"
	completeFlag(cmd, "mtu", oneOf("256", "512", "1024", "2048", "4096"))
	for _, flag := range []string{"connect", "apart", "skew"} {
		completeFlag(cmd, flag, cobra.NoFileCompletions)
	}
}

func switchFlag(target **bool) flagFunc {
	return flagFunc{"bool", func(text string) error {
		on, err := strconv.ParseBool(text)
		if *target = &on; err != nil {
			return errors.New("use true or false")
		}
		return nil
	}}
}

func (t *toldFlags) pairFlag(apart bool) flagFunc {
	return flagFunc{"pair", func(text string) (err error) {
		ends, pair := strings.Split(text, ","), stdlib.Pair{Apart: apart}
		if len(ends) != 2 {
			return errors.New("write two queue pairs, as in 0x11,0x12 or 10.0.0.1:0x11,10.0.0.2:0x12")
		}
		if pair.A, err = stdlib.ParseEndpoint(ends[0]); err == nil {
			pair.B, err = stdlib.ParseEndpoint(ends[1])
		}
		t.pairs = append(t.pairs, pair)
		return err
	}}
}

func (t *toldFlags) assign(text string) error {
	name, cond, _ := strings.Cut(text, ":")
	if name = strings.TrimSpace(name); name == "" || strings.TrimSpace(cond) == "" {
		return errors.New("write NAME:CONDITION, as in 'srp:bth.dest_qp == 0x12'")
	}
	t.decodeAs = append(t.decodeAs, stdlib.Assignment{Protocol: name, When: cond})
	return nil
}

func (t *toldFlags) setMTU(text string) error {
	t.capture.MTU = -1
	if mtu, ok := dec.ParseNumber(text); ok && mtu > 0 && mtu < 1<<16 {
		t.capture.MTU = int(mtu)
	}
	return t.capture.Check()
}

func (t *toldFlags) setSkew(text string) error {
	skew, err := dec.ParseTime(text)
	if err != nil {
		return err
	}
	t.capture.Skew = &skew
	return t.capture.Check()
}

// checkAssignments finds the mistakes of --decode-as before any output, for commands that compile no script.
func (a *app) checkAssignments(*cobra.Command, []string) error {
	if a.told.decodeAs == nil {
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
	for _, member := range handle.Of(engine.Program()).Enum("conn_protocol").Members {
		docs[strings.ToLower(member.Name)+":"] = member.Doc
	}
	offers, directive := candidates("", typed, docs)
	return offers, directive | cobra.ShellCompDirectiveNoSpace
}
