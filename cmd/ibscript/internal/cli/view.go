package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/view"
	"github.com/ibscript/ibscript/runtime"
)

// viewServer holds the flags of view.
type viewServer struct {
	*verifier
	port            uint16
	noOpen, noCache bool
	compiling       sync.Mutex // two traces are reloaded apart
}

func (a *app) viewCommand() *cobra.Command {
	s := &viewServer{verifier: a.newVerifier()}
	cmd := &cobra.Command{
		Use:   "view [flags] TRACE",
		Short: "Browse a capture and its findings in a web browser",
		Example: `  ibscript view run.pcap
  ibscript view -s checks -s acme.star -d acme.dec run.pcap
  ibscript view --no-open --port 8080 run.pcap`,
		Args: needTraces,
		RunE: func(cmd *cobra.Command, paths []string) error {
			options, err := s.optionsFor(paths...)
			if err != nil {
				return err
			}
			return s.serve(cmd.Context(), func() (site, error) { return view.New(cmd.Context(), options) })
		},
	}
	a.addJoinFlags(cmd)
	s.registerJudging(cmd)
	s.registerServing(cmd)
	return cmd
}

func (s *viewServer) registerServing(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Uint16Var(&s.port, "port", 0, "listen on `PORT` of 127.0.0.1; 0 takes a free one")
	flags.BoolVar(&s.noOpen, "no-open", false, "print the address, but open no browser")
	flags.BoolVar(&s.noCache, "no-cache", false, "neither use nor keep a cached index")
	completeFlag(cmd, "port", cobra.NoFileCompletions)
}

// optionsFor describes the one trace that the arguments make up.
func (s *viewServer) optionsFor(args ...string) (view.Options, error) {
	path, err := s.oneTrace(args...)
	if err != nil {
		return view.Options{}, err
	}
	return s.optionsOfTrace(path)
}

func (s *viewServer) optionsOfTrace(path string) (view.Options, error) {
	if path == stdinPath {
		return view.Options{}, problem.Usagef("view reads a capture more than once; save standard input to a file first")
	}
	return view.Options{
		Path: path, Files: s.filesOf(path), Compile: s.compileWatched, Priorities: s.scripts.priorities(), Output: term.VerifyPrints(os.Stderr), NoCache: s.noCache,
	}, nil
}

// A site is a viewer of one trace, or of two.
type site interface {
	http.Handler
	Address(host string) string
	Invitation(host string) string
	Close()
}

// serve runs a viewer until Ctrl-C.
func (s *viewServer) serve(ctx context.Context, open func() (site, error)) error {
	leastGoal.Store(indexedGoal)
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(s.port))))
	if err != nil {
		return fmt.Errorf("%w; choose another --port, or leave it out", err)
	}
	defer listener.Close()
	viewer, err := open()
	if err != nil && ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	defer viewer.Close()
	s.out.Line("%s", viewer.Address(listener.Addr().String()))
	s.flush()
	if !s.noOpen {
		go openBrowser(viewer.Invitation(listener.Addr().String()))
	}
	server := &http.Server{Handler: viewer, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // Serve returns all the same
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *viewServer) compileWatched(_ context.Context, uses func(path string)) (*runtime.Script, error) {
	s.compiling.Lock()
	defer s.compiling.Unlock()
	s.scripts.noteFile = uses
	for _, path := range s.decoders {
		uses(path) // it may be a folder, or be missing for now
	}
	decoders, err := s.userDecoders()
	if err != nil {
		return nil, err
	}
	for _, file := range decoders {
		uses(file.Path)
	}
	return s.compileScripts()
}

func openBrowser(address string) {
	browser.Stdout, browser.Stderr = io.Discard, io.Discard
	if err := browser.OpenURL(address); err != nil {
		fmt.Fprintln(os.Stderr, "note: no browser could be started; open the address yourself")
	}
}
