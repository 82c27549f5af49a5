package repl

import (
	"errors"
	"fmt"
	"io"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/starval"
	"github.com/ibscript/ibscript/runtime/internal/testrun"
)

// shownPackets is how many packets are printed unless the user asks for more.
const shownPackets = 40

const consoleHelp = `This is Starlark, with the built-ins of a test. The open trace is t, and the last value is _.

  show("aeth.kind == NAK")    a line for each packet; also show(17), show(packets), show(limit = 0)
  tree(17)                    the field tree of the same; all = True adds what is hidden
  count("bth.psn > 5")        how many events meet a condition
  p = frame(17)               one packet: p.bth, p.bth.psn, p.matches(cond)
  select("reth")              a list of packets, to loop over
  verify("checks", t)         a script's result: .verdict, .findings; also record(setup, t)
  t = open_trace("run.pcap")  another capture; t.drop(3), t.edit(3, bth = {"psn": 9}), t.save(path)
  packet(bth = {"psn": 7})    a new packet; trace([...]) joins some
  decoder("acme.dec")         adds a decoder, or reads it again after an edit
  connect(0x11, 0x12)         states what the trace cannot show; also decode_as(name, cond), capture(mtu = 1024)

Tab completes. An empty line ends a block. Ctrl-C stops a statement, and Ctrl-D leaves.
`

func (c *Console) builtins() starlark.StringDict {
	all := starlark.StringDict{}
	for name, f := range map[string]testrun.Function{
		"show": c.show, "tree": c.tree, "help": c.help,
		"frame": c.onOpenTrace((*testrun.Trace).Frame), "select": c.onOpenTrace((*testrun.Trace).Select), "count": c.onOpenTrace((*testrun.Trace).Count),
	} {
		all[name] = f.Builtin(name)
	}
	return all
}

func (c *Console) onOpenTrace(method func(*testrun.Trace, starval.Call) (starlark.Value, error)) testrun.Function {
	return func(args starval.Call) (starlark.Value, error) {
		t, ok := c.prompt.Globals[openTrace].(*testrun.Trace)
		if !ok {
			return nil, errors.New(`the variable t holds no trace; write t = open_trace("run.pcap")`)
		}
		return method(t, args)
	}
}

func (c *Console) help(args starval.Call) (starlark.Value, error) {
	if err := args.Unpack(); err != nil {
		return nil, err
	}
	_, err := io.WriteString(c.options.Output, consoleHelp)
	return starlark.None, err
}

func (c *Console) show(args starval.Call) (starlark.Value, error) {
	what, limit := starlark.Value(starlark.String("true")), shownPackets
	if err := args.Unpack("what?", &what, "limit?", &limit); err != nil {
		return nil, err
	}
	return starlark.None, c.present(what, 0, limit)
}

func (c *Console) tree(args starval.Call) (starlark.Value, error) {
	var what starlark.Value
	all, limit := false, shownPackets
	if err := args.Unpack("what", &what, "all?", &all, "limit?", &limit); err != nil {
		return nil, err
	}
	if all {
		return starlark.None, c.present(what, 2, limit)
	}
	return starlark.None, c.present(what, 1, limit)
}

// present prints conditions' matches, frames by number, packets and traces.
func (c *Console) present(what starlark.Value, detail, limit int) error {
	var packets []starlark.Value
	for _, item := range starval.Items(what) {
		var err error
		switch item.(type) {
		case starlark.String:
			item, err = c.onOpenTrace((*testrun.Trace).Select)(starval.Call{Args: starlark.Tuple{item}})
		case starlark.Int:
			item, err = c.onOpenTrace((*testrun.Trace).Frame)(starval.Call{Name: "frame", Args: starlark.Tuple{item}})
		case *testrun.Trace, *testrun.Packet:
		default:
			err = fmt.Errorf("got %s, want a condition, a frame number, a packet, a trace or a list of them", item.Type())
		}
		if err != nil {
			return err
		}
		if many, ok := item.(starlark.Indexable); ok {
			for i := range many.Len() {
				packets = append(packets, many.Index(i))
			}
		} else {
			packets = append(packets, item)
		}
	}
	return c.list(packets, detail, limit)
}

// list prints the first packets, or all if the limit is not positive.
func (c *Console) list(packets []starlark.Value, detail, limit int) error {
	renderers := map[*dec.Program]func([]byte, *dec.Packet) []byte{}
	for i, item := range packets {
		if i == limit && limit > 0 {
			_, err := fmt.Fprintf(c.options.Output, "and %d more; show(…, limit = 0) prints all\n", len(packets)-limit)
			return err
		}
		p, program, err := item.(*testrun.Packet).Shown()
		err = errors.Join(err, c.session.Context.Err())
		if err != nil {
			return err
		}
		if renderers[program] == nil {
			renderers[program] = c.options.Render(program, detail)
		}
		if _, err := c.options.Output.Write(renderers[program](nil, p)); err != nil {
			return err
		}
	}
	return nil
}
