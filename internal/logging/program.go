package logging

import (
	"context"
	"log/slog"
	"os"
	goruntime "runtime"
	"strings"
	"time"

	"github.com/ibscript/ibscript/internal/term"
)

// Program is the log of a whole process.
type Program struct {
	*Log
	args  []string
	began time.Time
}

// Install makes a new log slog's default, which is how all code reaches it. Args are those of the command line.
func Install(stderr *term.Output, args []string) *Program {
	p := &Program{Log: New(unbuffered{stderr}), args: args, began: time.Now()}
	slog.SetDefault(slog.New(p.Handler()))
	return p
}

type unbuffered struct{ to *term.Output }

func (u unbuffered) Write(line []byte) (int, error) {
	n, _ := u.to.Write(line) // Flush returns the error
	return n, u.to.Flush()
}

// Begin starts the log with an entry on the command line, and has SIGHUP reload it.
func (p *Program) Begin(options Options, version string) error {
	err := p.Start(options)
	reloadOnHangup(p.Log, options.Reloadable())
	if slog.Default().Enabled(context.Background(), slog.LevelInfo) {
		folder, _ := os.Getwd()
		For(CLI).Info("started", "command", commandLine(p.args), "folder", folder, "pid", os.Getpid(), "version", version)
	}
	return err
}

// commandLine joins arguments so that each can be told from the next.
func commandLine(args []string) string {
	line := "ibscript"
	for _, arg := range args {
		if arg == "" || strings.ContainsAny(arg, " \t\n'\"\\$&|;<>()*?!`#") {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		line += " " + arg
	}
	return line
}

// Copy puts in the log file a message that its caller prints, at the place of that one's caller.
// An error has the program's name as its label, or none.
func (p *Program) Copy(label, message string) {
	if p.options.File == "" {
		return
	}
	level := slog.LevelError
	if label != "" && label != "ibscript:" {
		level, message = slog.LevelInfo, label+" "+message
	}
	var caller [1]uintptr
	goruntime.Callers(3, caller[:])
	_ = p.Handler().Handle(context.Background(), slog.NewRecord(time.Now(), level, message, caller[0]))
}

// End writes the last entry.
func (p *Program) End(exit int) {
	For(CLI).Info("finished", "exit", exit, "took", time.Since(p.began).Round(time.Millisecond))
}
