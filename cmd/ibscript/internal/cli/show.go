package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/scan"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

// viewer holds the flags of show, and then the state of its run.
type viewer struct {
	*app
	filters, fields, highlights []string
	level, rawPath              string
	detail                      int
	count, hex, json, csv       bool
	force                       bool
	window                      window
	origin                      timeOrigin
	export                      exportFlags

	path       string
	query      scan.Query
	provenance event.Provenance
}

func (a *app) showCommand() *cobra.Command {
	v := &viewer{app: a}
	cmd := &cobra.Command{
		Use:   "show [flags] (TRACE | -i PORT)",
		Short: "Print or export the packets or transactions of a capture",
		Example: `  ibscript show -Y 'aeth.kind == NAK' run.pcap
  ibscript show -V -x --highlight bth.psn --frames 17 run.pcap
  ibscript show --csv -e frame.number -e bth.psn run.pcap
  ibscript show -Y 'txn.latency > 1ms' -w slow.pcapng run.pcap
  ibscript show -Y bth -i eth0`,
		Args: a.portsOr(needOneTrace),
		RunE: func(cmd *cobra.Command, paths []string) error {
			v.path, v.export.setsComment = a.inputs(paths)[0], cmd.Flags().Changed("comment")
			return v.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&v.filters, "filter", "Y", nil, "show only what matches `CONDITION`")
	flags.StringVar(&v.level, "level", "", "show the events of `LEVEL`, such as packet or transaction")
	flags.CountVarP(&v.detail, "tree", "V", "print the field tree; -VV adds hidden fields and bit offsets")
	flags.StringArrayVarP(&v.fields, "field", "e", nil, "print the raw value of `FIELD` in a tab-separated column (repeatable)")
	flags.BoolVarP(&v.hex, "hex", "x", false, "add a hex dump, with the bytes of -e marked")
	flags.StringArrayVar(&v.highlights, "highlight", nil, "add a hex dump, with the bytes of `FIELD` marked (repeatable)")
	flags.BoolVar(&v.count, "count", false, "print only the number of matches")
	flags.BoolVar(&v.json, "json", false, "print whole events, or the fields of -e, as JSON")
	flags.BoolVar(&v.csv, "csv", false, "print the summaries, or the fields of -e, as CSV")
	flags.StringVar(&v.rawPath, "raw", "", "write the bytes of the fields of -e to `FILE`")
	flags.Var(&v.origin, "relative-to", "count time from `ORIGIN`: trigger, mark, mark:TEXT or a frame's number")
	flags.BoolVar(&v.force, "force", false, "replace the file of -w or --raw if it exists")
	a.addLiveFlags(cmd)
	v.window.register(cmd)
	v.export.register(cmd)
	for _, flag := range []string{"filter", "field", "highlight"} {
		completeFlag(cmd, flag, a.completeFields)
	}
	completeFlag(cmd, "relative-to", oneOf("trigger", "mark"))
	completeFlag(cmd, "level", func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		if engine, err := a.engine(); err == nil {
			names = levelNames(handle.Of(engine.Program()))
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
	return cmd
}

func (v *viewer) checkFlags() error {
	v.hex = v.hex || len(v.highlights) > 0
	columns, tree, raw := len(v.fields) > 0, v.detail > 0, v.rawPath != ""
	switch {
	case len(v.filters) > 1:
		return usagef("-Y is given twice; join the conditions with && or ||")
	case v.count && tree, columns && (v.count || tree):
		return usagef("-V, -e and --count each choose what to print; give one of them")
	case v.json && v.csv, (v.json || v.csv) && (v.count || tree || v.hex || raw), v.hex && (v.count || raw):
		return usagef("--json, --csv, --raw, --count and -x or -V each choose a form of output; give one of them")
	case raw && !columns:
		return usagef("--raw writes the bytes of fields; name them with -e")
	case raw && v.export.path != "":
		return usagef("--raw and -w each write a file; give one of them")
	case v.ports.given() && v.origin.text != "":
		return usagef("--relative-to reads ahead, which a port does not allow; save the traffic with -w, and show that file")
	case v.export.path == "" && v.export.edits():
		return usagef("--mark, --unmark and --comment change an export, never the trace; name its file with -w")
	case v.export.path != "" && isStandardOutput(v.export.path) && v.asksForText():
		return usagef("the export takes standard output, so nothing else can be printed; name a file with -w")
	}
	return v.window.check()
}

func (v *viewer) asksForText() bool {
	return len(v.fields) > 0 || v.detail > 0 || v.count || v.hex || v.json || v.csv
}

func (v *viewer) run(ctx context.Context) error {
	if err := v.checkFlags(); err != nil {
		return err
	}
	engine, err := v.engine()
	if err != nil {
		return err
	}
	if err := v.chooseEvents(handle.Of(engine.Program())); err != nil {
		return err
	}
	sinks, err := v.sinks(handle.Of(engine.Program()))
	for _, s := range sinks {
		defer s.close()
	}
	if err != nil {
		return err
	}
	summary, err := v.scan(ctx, engine, sinks)
	if errors.Is(err, errInterrupted) {
		summary.Problem = err.Error()
	} else if errors.As(err, new(outputError)) {
		return err
	} else if err != nil {
		return fileError(v.path, err)
	}
	if v.count {
		v.out.Line("%d", summary.Matched)
	}
	if summary.Matched == 0 && v.abovePackets() && v.query.Level.Name == ioLevel {
		summary.Notes = append(summary.Notes, "no SRP I/O matched; if the capture lacks the login, name the connection with --decode-as")
	}
	for _, note := range summary.Notes {
		v.tell("note:", dec.Printable(v.path+": "+note))
	}
	if !summary.Complete {
		// A failure of the breakout is the command's error, and is told as such.
		if v.breakout.release(); v.breakout.failure == nil {
			v.tell("ibscript:", dec.Printable(v.path+": "+summary.Problem))
		}
		v.exit = exitInconclusive
	}
	return nil
}

func (v *viewer) expressions(program *dec.Program, flag string, texts []string) (exprs []*dec.Expr, err error) {
	for _, text := range texts {
		e, err := program.Typed(text).Expr(dec.Plain(flag, text))
		if err == nil {
			err = v.use(flag, text, e.Usage)
		}
		if err != nil {
			return nil, err
		}
		exprs = append(exprs, e)
	}
	return exprs, nil
}

// abovePackets reports whether events may end long after their frames.
func (v *viewer) abovePackets() bool { return v.query.Level != nil && v.query.Level.Header != nil }

func (v *viewer) scan(ctx context.Context, engine *runtime.Engine, sinks []sink) (summary runtime.Summary, err error) {
	reader, err := v.openInput(ctx, v.path)
	if err != nil {
		return summary, err
	}
	defer reader.Close()
	v.provenance = event.ProvenanceOf(reader.Info().Comments)
	source, err := v.findOrigin(reader)
	if err != nil {
		return summary, err
	}
	// Lines on the screen or in a pager are progress enough, and a bar would garble them.
	var progress *term.Progress
	if v.count || !v.printsText() || isRegular(os.Stdout) {
		progress = term.StartProgress(os.Stderr, filepath.Base(v.path), reader.Progress)
	}
	for _, s := range sinks {
		s.begin(reader.Info())
	}
	v.window.confine(&v.query, v.origin.offset, v.abovePackets())
	summary, err = scan.Events(ctx, engine, source, v.query, v.visitor(sinks))
	progress.Stop()
	for _, s := range sinks {
		if endErr := s.end(summary, err); err == nil {
			err = endErr
		}
	}
	return summary, err
}

// visitor hands events to the sinks, with their times counted from the origin. It is nil for a plain count.
func (v *viewer) visitor(sinks []sink) func(*dec.Packet) error {
	left := v.window.limit
	if len(sinks) == 0 && left == 0 {
		return nil
	}
	return func(p *dec.Packet) (err error) {
		p.Frame.Time, p.Frame.Origin = p.Frame.Time-v.origin.offset, p.Frame.Origin+v.origin.offset
		for i := 0; i < len(sinks) && err == nil; i++ {
			err = sinks[i].event(p)
		}
		p.Frame.Time, p.Frame.Origin = p.Frame.Time+v.origin.offset, p.Frame.Origin-v.origin.offset
		if left--; left == 0 && err == nil {
			return runtime.ErrStop
		}
		return err
	}
}

// A sink is one output of show.
type sink interface {
	begin(hw.Info)
	event(*dec.Packet) error
	// end completes the output, given how the scan ended.
	end(runtime.Summary, error) error
	// close discards what was not completed.
	close()
}

// sinks prepares the outputs, and refuses files that cannot be written before the trace is opened.
func (v *viewer) sinks(program *dec.Program) (sinks []sink, err error) {
	fields, err := v.expressions(program, "-e", v.fields)
	if err != nil {
		return nil, err
	}
	highlights, err := v.expressions(program, "--highlight", v.highlights)
	if err != nil {
		return nil, err
	}
	if v.printsText() && !v.count {
		v.query.Everything = len(fields) == 0 || v.hex
		sinks = append(sinks, v.newPrinter(program, fields, highlights))
	}
	var file *showFile
	switch {
	case v.rawPath != "":
		file, err = v.createFile("--raw", v.rawPath)
		if err == nil {
			sinks = append(sinks, newRawWriter(file, fields))
		}
	case v.export.path != "":
		file, err = v.createFile("-w", v.export.path)
		if err == nil {
			sinks = append(sinks, v.newExporter(file))
		}
	}
	return sinks, err
}

func (v *viewer) printsText() bool {
	return v.rawPath == "" && (v.export.path == "" || v.asksForText())
}

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}
