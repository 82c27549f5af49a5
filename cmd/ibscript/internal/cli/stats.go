package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/html"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// summarizer holds the flags of stats.
type summarizer struct {
	*app
	options   stats.Options
	filters   []string
	json, all bool
	html      htmlFile
	index     *trace.Index // only for the page
}

func (a *app) statsCommand() *cobra.Command {
	s := &summarizer{app: a}
	cmd := &cobra.Command{
		Use:   "stats [flags] (TRACE | -i PORT)",
		Short: "Sum up a capture: errors, traffic, connections, latency and rates",
		Example: `  ibscript stats run.pcap
  ibscript stats -Y 'ip.src == 10.0.0.1' --link-rate 100G --interval 10ms run.pcap
  ibscript stats --between trigger,end recording.pcapng
  ibscript stats --html run.html run.pcap
  ibscript stats -i eth0 --timeout 10s`,
		Args: a.portsOr(needTraces),
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			s.options.Path, err = a.oneTrace(paths...)
			if err != nil {
				return err
			}
			return s.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&s.filters, "filter", "Y", nil, "count only what matches `CONDITION`")
	flags.BoolVar(&s.json, "json", false, "print the report as JSON")
	flags.Var(flagFunc{"int", s.setTop}, "top", "list `N` rows of each table (default "+strconv.Itoa(stats.DefaultTop)+")")
	flags.BoolVar(&s.all, "all", false, "list every row")
	flags.Var(flagFunc{"duration", s.setInterval}, "interval", "give the rates for each `TIME`, such as 10ms (default: up to 20 intervals)")
	flags.Var(flagFunc{"rate", s.setLinkRate}, "link-rate", "give the utilisation of a link that carries `BITS` of data a second, such as 100G")
	flags.Var(flagFunc{"pairs", s.setPriorities}, "pfc-dscp", "give DSCPs their priorities, as `DSCP:PRIORITY,…` (default: the VLAN tag's, or DSCP / 8)")
	flags.Var(flagFunc{"points", s.addStretch}, "between", "time the stretch `A,B`, each a frame's number, start, end, trigger, mark or mark:TEXT (repeatable)")
	s.html.register(cmd)
	a.addLiveFlags(cmd)
	a.addJoinFlags(cmd)
	completeFlag(cmd, "filter", a.completeFields)
	for _, flag := range []string{"top", "interval", "link-rate", "pfc-dscp", "between"} {
		completeFlag(cmd, flag, cobra.NoFileCompletions)
	}
	return cmd
}

func (s *summarizer) setTop(text string) (err error) {
	s.options.Top, err = strconv.Atoi(text)
	if err != nil || s.options.Top < 1 {
		return errors.New("give a number from 1, or use --all")
	}
	return nil
}

func (s *summarizer) setInterval(text string) (err error) {
	s.options.Interval, err = dec.ParseTime(text)
	if err == nil && s.options.Interval <= 0 {
		return errors.New("give a time above zero, such as 200us or 1s")
	}
	return err
}

func (s *summarizer) setLinkRate(text string) error {
	digits := strings.TrimRight(text, "kMGTbit/sp")
	prefix := strings.TrimPrefix(text, digits)
	for _, unit := range []string{"bit/s", "b/s", "bps"} {
		prefix = strings.TrimSuffix(prefix, unit)
	}
	rate, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	rate *= map[string]float64{"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}[prefix]
	s.options.LinkRate = rate
	if err == nil && rate >= 1e3 && rate <= 1e15 {
		return nil
	}
	return errors.New("give bits a second with k, M, G or T, such as 100G or 2.5Gb/s")
}

func (s *summarizer) setPriorities(text string) (err error) {
	s.options.Priorities, err = parsePriorities(text)
	return err
}

func parsePriorities(text string) (map[int]int, error) {
	priorities := map[int]int{}
	for pair := range strings.SplitSeq(text, ",") {
		left, right, _ := strings.Cut(strings.TrimSpace(pair), ":")
		dscp, dscpErr := strconv.ParseUint(left, 10, 6)
		priority, priorityErr := strconv.ParseUint(right, 10, 3)
		if dscpErr != nil || priorityErr != nil {
			return nil, errors.New("give pairs of a DSCP below 64 and a priority below 8, as in 26:3,48:6")
		}
		priorities[int(dscp)] = int(priority)
	}
	return priorities, nil
}

func (s *summarizer) addStretch(text string) error {
	stretch, err := stats.ParseStretch(text)
	s.options.Between = append(s.options.Between, stretch)
	return err
}

func (s *summarizer) checkFlags() error {
	switch {
	case len(s.filters) > 1:
		return problem.Usagef("-Y is given twice; join the conditions with && or ||")
	case len(s.filters) == 1 && strings.TrimSpace(s.filters[0]) == "":
		return problem.Usagef("-Y is empty; give a condition, or leave it out")
	case s.all && s.options.Top != 0:
		return problem.Usagef("--top and --all each say how many rows to list; give one of them")
	case s.all:
		s.options.Top = -1
	}
	s.options.Filter, s.options.Plots = strings.Join(s.filters, ""), s.html.wanted()
	return nil
}

func (s *summarizer) run(ctx context.Context) error {
	if err := s.checkFlags(); err != nil {
		return err
	}
	engine, err := s.engine()
	if err != nil {
		return err
	}
	if err := s.options.Check(engine); err != nil {
		return err
	}
	path := s.options.Path
	defer s.html.abort()
	if err := s.html.create(s.app); err != nil {
		return err
	}
	defer s.closeIndex()
	report, err := s.read(ctx, engine)
	if errors.Is(err, errInterrupted) {
		s.tell("ibscript:", dec.Printable(path+": "+err.Error()))
		s.exit = exitInconclusive
		return nil
	} else if err != nil {
		return problem.InFile(path, err)
	}
	if s.index != nil {
		err = s.html.saveStats(report, s.index)
	}
	return errors.Join(err, s.print(report))
}

func (s *summarizer) closeIndex() {
	if s.index != nil {
		s.index.Close()
	}
}

func (s *summarizer) read(ctx context.Context, engine *runtime.Engine) (*stats.Report, error) {
	source, err := s.openInput(ctx, s.options.Path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	defer term.StartProgress(os.Stderr, filepath.Base(s.options.Path), source.Progress).Stop()
	if !s.html.wanted() {
		return stats.Collect(ctx, engine, source, s.options)
	}
	leastGoal.Store(indexedGoal)
	collector := stats.NewCollector(s.options)
	s.index = trace.NewIndex(source, html.IndexOptions())
	_, err = engine.Run(ctx, source, collector, s.index)
	return collector.Report(), err
}

func (s *summarizer) print(report *stats.Report) (err error) {
	report.Plots = nil
	if s.json {
		err = s.printJSON(report)
	} else {
		textTo(s.out, text.Options{}).Stats(report)
	}
	if !report.Complete {
		s.incomplete(report.Path, report.Problem)
	}
	return err
}
