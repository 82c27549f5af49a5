package cli

import (
	"cmp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/logging"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/sourcefile"
	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

func (a *app) userDecoders() (sourcefile.Decoders, error) {
	return sourcefile.FindDecoders(a.decoders, !a.noDecoderPath)
}

// engine compiles the built-in decoders and the user's.
func (a *app) engine() (*runtime.Engine, error) {
	for _, path := range a.decoders {
		if sourcename.IsScript(path) {
			return nil, problem.Usagef("-d %q: that is a script; give it with -s", path)
		}
		if strings.HasPrefix(path, "udp.port==") {
			return nil, problem.Usagef("-d %q: -d adds a decoder file; to read another UDP port as RoCE, use --roce-port", path)
		}
	}
	files, err := a.userDecoders()
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		a.guard.Reads("decoder", file.Path)
	}
	a.engineOptions.Decoders, err = files.Read()
	if err != nil {
		return nil, err
	}
	began := time.Now()
	engine, err := stdlib.NewEngine(a.engineOptions)
	if err != nil {
		return nil, files.Explain(err)
	}
	log := logging.For(logging.Script)
	for _, file := range files {
		log.Info("loaded a decoder", "path", file.Path, "from", cmp.Or(file.Origin, "-d"))
	}
	log.Debug("the decoders are ready", "took", time.Since(began))
	return engine.WatchingFiles(a.protectSource), nil
}

// protectSource keeps every output from a file that a script or a test loads.
func (a *app) protectSource(path string) {
	role := "script"
	if sourcename.IsDecoder(path) {
		role = "decoder"
	}
	a.guard.Reads(role, path)
}

// scriptFlags choose scripts and set their parameters.
type scriptFlags struct {
	paths, params []string
	noteFile      func(path string) // if set, is told of each path that compiling looks at
}

func (s *scriptFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&s.paths, "script", "s", nil, "use `SCRIPT`, a file or a folder, in place of the shipped checks (repeatable)")
	cmd.Flags().StringArrayVarP(&s.params, "param", "p", nil, "set a script parameter, as `NAME=VALUE` (repeatable)")
	completeFlag(cmd, "script", filesEnding("star"))
}

// priorities returns the mapping that the shipped checks were given, so that a page's figures agree with them.
func (s *scriptFlags) priorities() (byDSCP map[int]int) {
	for _, param := range s.params {
		if text, found := strings.CutPrefix(param, "pfc_dscp="); found {
			byDSCP, _ = parsePriorities(text) // the script refuses a bad one
		}
	}
	return byDSCP
}

func (a *app) compile(s *scriptFlags, options runtime.Options) (*runtime.Script, error) {
	options.Params = map[string]string{}
	for _, param := range s.params {
		name, value, ok := strings.Cut(param, "=")
		if !ok || name == "" {
			return nil, problem.Usagef("-p %q: write NAME=VALUE, as in -p limit=2ms", param)
		}
		options.Params[name] = value
	}
	for _, path := range s.paths {
		if sourcename.IsDecoder(path) {
			return nil, problem.Usagef("-s %q: that is a decoder; give it with -d", path)
		}
	}
	engine, err := a.engine()
	if err != nil {
		return nil, err
	}
	engine = engine.WatchingFiles(func(path string) {
		a.protectSource(path)
		if s.noteFile != nil {
			s.noteFile(path)
		}
	})
	paths := s.paths
	if len(paths) == 0 {
		paths = []string{stdlib.DefaultChecks}
	}
	began := time.Now()
	script, err := engine.CompileContext(a.untilSignal, options, paths...)
	if err != nil {
		return nil, err
	}
	log := logging.For(logging.Script)
	for _, path := range paths {
		log.Info("loaded a script", "path", path)
	}
	for _, param := range s.params {
		log.Debug("set a parameter", "to", param)
	}
	log.Debug("the scripts are ready", "took", time.Since(began))
	return script, a.releaseLog()
}
