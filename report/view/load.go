package view

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// watchInterval is how often the files are looked at. Polling also sees what another machine saves on a shared disk.
const watchInterval = 200 * time.Millisecond

// loader makes the sessions, one at a time.
type loader struct {
	*Viewer
	sessions int
	sources  stamps // the scripts and decoders
	capture  stamps
	judging  bool      // the current session runs the script
	key      trace.Key // of the current session
}

// watch loads anew whenever a file has changed. What fails to load leaves the session as it is, with the problem beside it.
func (l *loader) watch() {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-ticker.C:
		}
		current, _ := l.shown.get()
		now, _ := current.session.reading.get()
		var err error
		switch {
		case l.sources.settled(), now.done && l.capture.settled():
			err = l.load()
		case l.judging && now.scriptFailed():
			err = l.showUnjudged(current.session.script, current.session.engine, now.failure)
		case now.stopped && now.failure == nil && current.problem == "":
			err = l.readOn(now)
		}
		if err != nil {
			l.show(shown{current.session, err.Error()})
		}
	}
}

func (l *loader) load() error {
	path := l.options.Path
	l.sources.clear()
	l.capture.clear()
	for _, file := range l.options.files().Files {
		l.capture.add(file.Path)
	}
	script, err := l.options.Compile(l.ctx, l.sources.add)
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return problem.InFile(path, errors.New("the viewer reads a capture more than once; save this stream to a file first"))
	}
	engine, err := script.Engine()
	if err != nil {
		return err
	}
	key, err := trace.NewSeriesKey(l.options.files(), script)
	if err != nil {
		return problem.InFile(path, err)
	}
	if current, _ := l.shown.get(); current.session != nil && l.judging && key.Equal(l.key) {
		l.show(shown{session: current.session})
		return nil
	}
	s, err := l.start(script, engine, func(s *session) (func(), error) { return l.judge(s, key) })
	if errors.As(err, new(*runtime.ScriptError)) {
		return l.showUnjudged(script, engine, err)
	} else if err != nil {
		return err
	}
	l.key, l.judging = key, true
	l.show(shown{session: s})
	return nil
}

// showUnjudged reads the capture without a script that has failed, so that its author can look at the frame that it failed on.
func (l *loader) showUnjudged(script *runtime.Script, engine *runtime.Engine, failure error) error {
	l.judging = false
	s, err := l.start(script, engine, l.browse)
	if err == nil {
		l.show(shown{s, failure.Error()})
	}
	return err
}

// readOn reads the whole capture without a script that has stopped its run, and keeps what the script found.
func (l *loader) readOn(stopped reading) error {
	before := l.hold()
	if before == nil {
		return nil
	}
	s, err := l.start(before.script, before.engine, func(s *session) (func(), error) {
		s.stoppedRun = &stopped
		l.workers.Go(func() {
			<-s.ctx.Done()
			s.users.Wait()
			before.users.Done()
		})
		return l.browse(s)
	})
	if err == nil {
		l.show(shown{session: s})
	}
	return err
}

// start returns a new session once it has something to show. fill publishes its readings, and returns what frees them.
func (l *loader) start(script *runtime.Script, engine *runtime.Engine, fill func(*session) (free func(), err error)) (*session, error) {
	l.sessions++
	s := &session{number: l.sessions, script: script, engine: engine}
	s.ctx, s.stop = context.WithCancel(l.ctx)
	l.workers.Go(func() {
		free, err := fill(s)
		if err != nil {
			s.reading.set(reading{done: true, failure: err})
			return
		}
		<-s.ctx.Done()
		s.users.Wait()
		free()
	})
	first, err := s.await(s.ctx, func(r reading) bool { return r.trace != nil && r.trace.Len() > 0 })
	if err == nil {
		err = first.failure
	}
	if err == nil {
		return s, nil
	}
	s.stop()
	if first.scriptFailed() {
		return nil, err
	}
	return nil, problem.InFile(l.options.Path, err)
}

// judge fills a session from the cache, or else by a run, which it then keeps there.
func (v *Viewer) judge(s *session, key trace.Key) (free func(), err error) {
	if kept, free := v.loadKept(key); free != nil {
		s.reading.set(kept)
		return free, nil
	}
	final, free, err := v.index(s, s.script.Verifier(runtime.RunOptions{Path: v.options.Path, Output: v.options.Output}))
	if err != nil {
		return nil, err
	}
	isWhole := final.failure == nil && s.ctx.Err() == nil
	s.reading.set(final)
	if isWhole {
		v.keep(key, final)
	}
	return free, nil
}

// browse fills a session by a run that judges nothing.
func (v *Viewer) browse(s *session) (free func(), err error) {
	final, free, err := v.index(s, nil)
	if err == nil {
		s.publish(final)
	}
	return free, err
}

// index publishes every reading of a run but the last, which it returns.
func (v *Viewer) index(s *session, verifier *runtime.Verifier) (final reading, free func(), err error) {
	source, err := v.options.files().Open()
	if err != nil {
		return reading{}, nil, err
	}
	index := trace.NewIndex(source, trace.Options{Browse: true})
	return s.read(source, index, verifier, v.options), func() {
		index.Close()
		_ = source.Close() // it was only read
	}, nil
}
