// Package logging is the program's own log: a log/slog handler with a level for each category,
// and a file, both of which can be reloaded while the program runs.
//
// Code logs through slog's default logger, with a "category" attribute given by With or on the call.
package logging

import (
	"cmp"
	"io"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
)

// Options are what the command line says about the log. With none of them, nothing is logged.
type Options struct {
	Level          Level
	Overrides      Overrides
	CategoriesFile string
	File           string // in place of standard error
}

// Reloadable reports whether Reload has a file to read or to reopen.
func (o Options) Reloadable() bool { return o.CategoriesFile != "" || o.File != "" }

// settings do not change once they are in use.
type settings struct {
	main       Level
	categories Overrides
	threshold  slog.Level // of the most verbose category
}

// resolve applies the precedence: a category's level beats the main one, and a flag beats the file.
func (o Options) resolve(fromFile Overrides) *settings {
	var fallback Level
	if o.File != "" {
		fallback = Info
	} else if o.CategoriesFile != "" || len(o.Overrides) > 0 {
		fallback = Warning
	}
	s := &settings{main: cmp.Or(o.Level, fromFile[mainLevel], fallback), categories: Overrides{}}
	maps.Copy(s.categories, fromFile)
	maps.Copy(s.categories, o.Overrides)
	delete(s.categories, mainLevel)
	most := s.main
	for _, level := range s.categories {
		most = max(most, level)
	}
	s.threshold = thresholds[most]
	return s
}

// Log is where entries go. It is safe for concurrent use once Start has returned.
type Log struct {
	options  Options
	settings atomic.Pointer[settings]

	lock   sync.Mutex
	stderr io.Writer
	file   *logFile // nil without Options.File
}

// New returns a log that is silent until Start.
func New(stderr io.Writer) *Log {
	l := &Log{stderr: stderr}
	l.settings.Store(Options{}.resolve(nil))
	return l
}

// Handler returns the handler that writes to l.
func (l *Log) Handler() slog.Handler { return &handler{log: l, category: CLI} }

// Start applies the options. The error is the categories file's, and the log then runs without it.
// A log file that cannot be written is no error: standard error is told once.
func (l *Log) Start(options Options) error {
	l.options = options
	if options.File != "" {
		l.file = &logFile{path: options.File, stderr: l.stderr, holding: mayBeInput(options.File)}
	}
	l.settings.Store(options.resolve(nil))
	return l.load()
}

// Release ends the wait of a file that held other text than a log when the run began, and so may be one that a
// script loads. Its entries are kept in memory until check has allowed it. If check refuses, the file gets none.
func (l *Log) Release(check func(path string) error) error {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.file == nil || !l.file.holding {
		return nil
	}
	err := check(l.file.path)
	l.file.release(err == nil)
	return err
}

// Reload reopens the log file and rereads the categories file. If that is bad, the levels stay.
func (l *Log) Reload() {
	logger := slog.New(l.Handler())
	if err := l.load(); err != nil {
		logger.Error("kept the old log levels", "error", err)
		return
	}
	now := l.settings.Load()
	logger.Info("reloaded the log settings", "main", now.main, "categories", now.categories)
}

func (l *Log) load() error {
	if l.file != nil {
		l.lock.Lock()
		l.file.reopen()
		l.lock.Unlock()
	}
	if l.options.CategoriesFile == "" {
		return nil
	}
	fromFile, err := readCategories(l.options.CategoriesFile)
	if err == nil {
		l.settings.Store(l.options.resolve(fromFile))
	}
	return err
}

func (l *Log) write(line []byte) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.file != nil {
		l.file.write(line)
	} else {
		_, _ = l.stderr.Write(line) // there is nowhere left to complain
	}
}
