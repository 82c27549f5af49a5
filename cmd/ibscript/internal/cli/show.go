package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/show"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// viewer holds the flags of show, and then the state of its run.
type viewer struct {
	*app
	options                 show.Options
	style                   show.Style
	rawPath, parquetPath    string
	count, json, jsonl, csv bool
	needsFields             bool // -T fields
	read                    []string
	from, to                bound
	force                   bool
	origin                  *show.Origin
	export                  exportFlags

	path       string
	selection  *show.Selection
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
  ibscript show -t ad --from 08:20:12 --to 08:20:13 run.pcap
  ibscript show --parquet run.parquet run.pcap
  ibscript show -Y bth -i eth0`,
		Args: func(cmd *cobra.Command, paths []string) error {
			return a.portsOr(needTraces)(cmd, slices.Concat(v.read, paths))
		},
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			v.path, err = a.oneTrace(slices.Concat(v.read, paths)...)
			if err != nil {
				return err
			}
			return v.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&v.options.Filters, "filter", "Y", nil, "show only what matches `CONDITION`")
	flags.StringVar(&v.options.Level, "level", "", "show the events of `LEVEL`, such as packet or transaction")
	flags.CountVarP(&v.style.Detail, "tree", "V", "print the field tree; -VV adds hidden fields and bit offsets")
	flags.StringArrayVarP(&v.options.Fields, "field", "e", nil, "print the raw value of `FIELD` in a tab-separated column (repeatable)")
	flags.BoolVarP(&v.style.Hex, "hex", "x", false, "add a hex dump, with the bytes of -e marked")
	flags.StringArrayVar(&v.options.Highlights, "highlight", nil, "add a hex dump, with the bytes of `FIELD` marked (repeatable)")
	flags.BoolVar(&v.count, "count", false, "print only the number of matches")
	flags.BoolVar(&v.json, "json", false, "print whole events, or the fields of -e, as JSON")
	flags.BoolVar(&v.jsonl, "jsonl", false, "print whole events, or the fields of -e, as JSON Lines, with the names of enums")
	flags.StringVar(&v.parquetPath, "parquet", "", "write the usual fields, or those of -e, to `FILE` as Parquet")
	flags.BoolVar(&v.csv, "csv", false, "print the summaries, or the fields of -e, as CSV")
	flags.StringVar(&v.rawPath, "raw", "", "write the bytes of the fields of -e to `FILE`")
	flags.Var(flagFunc{"origin", v.setOrigin}, "relative-to", "count time from `ORIGIN`: trigger, mark, mark:TEXT or a frame's number")
	flags.BoolVar(&v.force, "force", false, "replace the file of -w, --raw or --parquet if it exists")
	a.addLiveFlags(cmd)
	a.addJoinFlags(cmd)
	window := &v.options.Window
	flags.Var(framesFlag(&window.Frames), "frames", "show only the `FRAMES`, such as 10-20,30,100-")
	flags.Var(&v.from, "from", "show nothing before `TIME`, such as 1.5s, -20ms or '2026-06-17 08:20:12'")
	flags.Var(&v.to, "to", "show nothing after `TIME`")
	flags.VarP((*positive)(&window.Read), "read-frames", "c", "stop after reading `N` frames")
	flags.Var((*positive)(&window.Limit), "limit", "stop after `N` matches")
	flags.VarP(flagFunc{"int", v.setContext}, "context", "C", "add `N` frames before and after each match")
	v.export.register(cmd)
	v.addTsharkFlags(cmd)
	for _, flag := range []string{"filter", "field", "highlight"} {
		completeFlag(cmd, flag, a.completeFields)
	}
	completeFlag(cmd, "relative-to", oneOf("trigger", "mark"))
	completeFlag(cmd, "level", func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		if engine, err := a.engine(); err == nil {
			names = show.Levels(engine.Program())
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
	return cmd
}

func (v *viewer) setOrigin(text string) (err error) {
	v.origin, err = show.ParseOrigin(text)
	return err
}

func (v *viewer) setContext(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return errors.New("give a number of frames")
	}
	v.options.Context = n
	return nil
}

func (v *viewer) checkFlags() error {
	v.style.Hex = v.style.Hex || len(v.options.Highlights) > 0
	columns, tree, raw := len(v.options.Fields) > 0, v.style.Detail > 0, v.rawPath != ""
	switch {
	case len(v.options.Filters) > 1:
		return problem.Usagef("-Y is given twice; join the conditions with && or ||")
	case v.count && tree, columns && (v.count || tree):
		return problem.Usagef("-V, -e and --count each choose what to print; give one of them")
	case v.json && v.csv, (v.json || v.csv) && (v.count || tree || v.style.Hex || raw), v.style.Hex && (v.count || raw):
		return problem.Usagef("--json, --csv, --raw, --count and -x or -V each choose a form of output; give one of them")
	case v.jsonl && (v.json || v.csv || v.count || tree || v.style.Hex || raw):
		return problem.Usagef("--jsonl is a form of output, as --json, --csv, --raw, --count, -x and -V are; give one of them")
	case v.parquetPath != "" && (v.json || v.jsonl || v.csv || v.count || tree || v.style.Hex || raw || v.export.path != ""):
		return problem.Usagef("--parquet writes a file and nothing else; choose its columns with -e, and give no other form of output")
	case v.needsFields && !columns:
		return problem.Usagef("-T fields prints fields; name them with -e")
	case v.style.Columns != show.Columns{} && (!columns || v.json || v.jsonl || v.csv || raw || v.parquetPath != ""):
		return problem.Usagef("-E lays out the plain columns of -e; give -e, and no other form of output")
	case v.count && v.options.Context > 0:
		return problem.Usagef("--count counts the matches alone; leave -C out")
	case raw && !columns:
		return problem.Usagef("--raw writes the bytes of fields; name them with -e")
	case raw && v.export.path != "":
		return problem.Usagef("--raw and -w each write a file; give one of them")
	case v.ports.given() && v.origin != nil:
		return problem.Usagef("--relative-to reads ahead, which a port does not allow; save the traffic with -w, and show that file")
	case v.export.path == "" && v.export.edits():
		return problem.Usagef("--mark, --unmark and --comment change an export, never the trace; name its file with -w")
	case v.export.path != "" && isStandardOutput(v.export.path) && v.asksForText():
		return problem.Usagef("the export takes standard output, so nothing else can be printed; name a file with -w")
	}
	return v.setWindow()
}

func (v *viewer) asksForText() bool {
	return len(v.options.Fields) > 0 || v.style.Detail > 0 || v.count || v.style.Hex || v.json || v.jsonl || v.csv
}

func (v *viewer) run(ctx context.Context) error {
	if err := v.checkFlags(); err != nil {
		return err
	}
	engine, err := v.engine()
	if err != nil {
		return err
	}
	v.selection, err = show.Select(engine.Program(), v.options)
	if err == nil && v.parquetPath != "" && len(v.options.Fields) == 0 {
		v.options.Fields = v.selection.UsualFields(stdlib.UsualColumns())
		v.selection, err = show.Select(engine.Program(), v.options)
	}
	if err != nil {
		return err
	}
	file, err := v.createFile()
	if err != nil {
		return err
	}
	defer file.close()
	summary, err := v.scan(ctx, engine, file)
	switch {
	case errors.Is(err, errInterrupted):
		summary.Problem = err.Error()
	case err != nil && v.out.Flush() != nil:
		return errOutput
	case errors.As(err, new(outputError)):
		return err
	case err != nil:
		return problem.InFile(v.path, err)
	}
	if v.count {
		v.out.Line("%d", summary.Matched)
	}
	if summary.Matched == 0 && v.selection.Level() == "io" {
		summary.Notes = append(summary.Notes, "no I/O matched; if the capture lacks the handshake, name the connection with --decode-as")
	}
	for _, note := range summary.Notes {
		v.tell("note:", dec.Printable(v.path+": "+note))
	}
	if !summary.Complete {
		v.incomplete(v.path, summary.Problem)
	}
	return nil
}

// showOutput is a consumer of the selection's events.
type showOutput interface {
	runtime.Consumer
	Matched() int
}

// scan reads the trace for the text, the file, or both. The file is nil without -w, --raw and --parquet.
func (v *viewer) scan(ctx context.Context, engine *runtime.Engine, file *showFile) (summary runtime.Summary, err error) {
	reader, err := v.openInput(ctx, v.path)
	if err != nil {
		return summary, err
	}
	defer reader.Close()
	v.provenance = event.ProvenanceOf(reader.Info().Comments)
	source := reader
	if v.origin != nil {
		source, err = v.selection.FindOrigin(ctx, engine, reader, v.origin)
		if err != nil && ctx.Err() != nil {
			return summary, errInterrupted
		}
		if err != nil {
			return summary, err
		}
		defer source.Close()
	}

	var outputs []runtime.Consumer
	var printer *show.Printer
	if v.count {
		outputs = append(outputs, v.selection.Query().Visitor(nil))
	} else if v.printsText() {
		printer = v.newPrinter()
		outputs = append(outputs, printer)
	}
	finishFile := func() error { return nil }
	if v.rawPath != "" {
		raw := v.selection.RawWriter(file)
		outputs = append(outputs, raw)
		finishFile = func() error { return v.finishRaw(file, raw) }
	} else if v.parquetPath != "" {
		table := v.selection.ParquetWriter(file)
		outputs = append(outputs, table)
		finishFile = func() error {
			v.tellNotes(table.Notes())
			return file.commit(nil, term.Count(table.Matched(), "row"))
		}
	} else if file != nil {
		exporter := v.newExporter(file, source)
		defer exporter.Close()
		outputs = slices.Insert(outputs, 0, runtime.Consumer(exporter)) // if it fails to finish, the text must not have ended
		finishFile = func() error { return v.finishExport(file, exporter) }
	}

	// Lines on the screen or in a pager are progress enough, and a bar would garble them.
	var progress *term.Progress
	if printer == nil || isRegular(os.Stdout) {
		progress = term.StartProgress(os.Stderr, filepath.Base(v.path), reader.Progress)
	}
	summary, err = engine.Run(ctx, source, outputs...)
	progress.Stop()
	summary.Matched = outputs[0].(showOutput).Matched()
	if printer != nil {
		v.tellNotes(printer.Notes())
	}
	if err == nil {
		return summary, finishFile()
	}
	if printer != nil {
		printer.Abort(summary, err)
	}
	return summary, err
}

func (v *viewer) newPrinter() *show.Printer {
	style := v.style
	style.Color, style.Omit, style.TriggerFrame = v.out.Enabled, stdlib.SummaryOmissions(), v.provenance.TriggerFrame
	switch {
	case v.json:
		style.Format = show.JSON
	case v.jsonl:
		style.Format = show.JSONLines
	case v.csv:
		style.Format = show.CSV
	}
	return v.selection.Printer(v.out, style)
}

func (v *viewer) tellNotes(notes []string) {
	for _, note := range notes {
		v.tell("note:", dec.Printable(note))
	}
}

func (v *viewer) finishRaw(file *showFile, raw *show.RawWriter) error {
	if raw.Cut > 0 {
		v.tell("note:", fmt.Sprintf("the capture lacks all or the end of %s; only what it holds was written", term.Count(raw.Cut, "value")))
	}
	return file.commit(nil, term.Count(raw.Written, "byte"))
}

func (v *viewer) printsText() bool {
	return v.rawPath == "" && v.parquetPath == "" && (v.export.path == "" || v.asksForText())
}

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}
