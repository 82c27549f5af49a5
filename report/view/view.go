// Package view serves a capture to a browser: its rows, fields, findings and plots.
//
// A [Viewer] reads the capture once into an index, beside a script that judges it, and answers from that index
// while the run goes on. It reads the capture again when a script, a decoder or the capture itself changes.
//
// The page knows no protocol. Go says what each row holds, from the decoders' display rules, and the scripts in assets draw it.
package view

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime"
)

// Options says what a viewer shows.
type Options struct {
	// Path names the capture, which must be a file.
	Path string
	// Files, if there are any, are read in its place, and Path is only their name.
	Files hw.Series
	// Compile returns the script that judges the capture. It tells uses of each file before reading it,
	// as [runtime.Engine.WatchingFiles] does, and is called again when one of them changes.
	Compile func(ctx context.Context, uses func(path string)) (*runtime.Script, error)
	// Priorities are those of [stats.Options]. A cached index keeps its figures until the script or its parameters change.
	Priorities map[int]int
	// Output gets what the script prints. Nil discards it.
	Output io.Writer
	// CacheDir is where indexes are kept between runs. Empty means the user's cache folder. NoCache keeps none.
	CacheDir string
	NoCache  bool
	// StateDir is where markers are kept. Empty means ibscript in $XDG_STATE_HOME, or else in ~/.local/state.
	StateDir string
}

// Viewer is the [net/http.Handler] of one capture. It answers only requests from this machine that have its token.
// It must be closed.
type Viewer struct {
	gate
	options Options

	ctx     context.Context // ends at Close
	stop    context.CancelFunc
	workers sync.WaitGroup

	shown   latest[shown]
	handOff sync.Mutex // keeps a session from being stopped between finding it and holding it
}

// shown is what the page is to show.
type shown struct {
	session *session
	problem string // why the latest change to a file could not be loaded
}

// New compiles the script, and returns once the capture's first frames can be shown. The viewer works until ctx ends.
func New(ctx context.Context, options Options) (*Viewer, error) {
	if options.Compile == nil {
		return nil, errors.New("view: the options have no Compile")
	}
	v := &Viewer{options: options}
	v.open()
	v.ctx, v.stop = context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, v.halt)
	v.addRoutes()
	loader := &loader{Viewer: v}
	if err := loader.load(); err != nil {
		v.Close()
		return nil, err
	}
	v.workers.Go(loader.watch)
	return v, nil
}

// Close ends the viewer's work and its requests, and frees the index.
func (v *Viewer) Close() {
	v.halt()
	v.workers.Wait()
}

func (v *Viewer) halt() {
	v.handOff.Lock()
	defer v.handOff.Unlock()
	v.stop()
}

// hold returns the current session, which stays open until its users are Done. It returns nil once the viewer is closed.
func (v *Viewer) hold() *session {
	v.handOff.Lock()
	defer v.handOff.Unlock()
	if v.ctx.Err() != nil {
		return nil
	}
	now, _ := v.shown.get()
	now.session.users.Add(1)
	return now.session
}

// show makes a session the current one, and retires the one before.
func (v *Viewer) show(next shown) {
	v.handOff.Lock()
	defer v.handOff.Unlock()
	before, _ := v.shown.get()
	v.shown.set(next)
	if before.session != nil && before.session != next.session {
		before.session.stop()
	}
}

func (o Options) files() hw.Series {
	if len(o.Files.Files) == 0 {
		return hw.OneFile(o.Path)
	}
	return o.Files
}
