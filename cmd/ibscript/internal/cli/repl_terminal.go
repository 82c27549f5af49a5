package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/peterh/liner"

	"github.com/ibscript/ibscript/internal/console"
	"github.com/ibscript/ibscript/internal/sourcefile"
)

// converse prompts for statements until Ctrl-D or SIGTERM.
func (a *app) converse(repl console.Console) error {
	// While this is registered, no Ctrl-C ends the program.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	session, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()

	editor := newEditor(repl)
	defer editor.Close()
	history := a.openHistory(editor)
	defer history.Close()

	for {
		line, err := prompt(session, editor, repl.Pending())
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			repl.Discard()
			continue
		case errors.Is(err, io.EOF), session.Err() != nil:
			a.out.Line("")
			return nil
		case err != nil:
			return err
		case !repl.Pending() && (line == "exit" || line == "exit()" || line == "quit" || line == "quit()"):
			return nil
		case strings.TrimSpace(line) != "":
			editor.AppendHistory(line)
			_, _ = history.WriteString(line + "\n") // a session without a history is still useful
		}
		statement, done := signal.NotifyContext(session, os.Interrupt)
		err = repl.Feed(statement, line)
		done()
		if errors.Is(err, console.ErrStuck) {
			return err
		}
		if errors.Is(err, context.Canceled) {
			err = errInterrupted
		}
		if err != nil {
			a.tell("", err.Error())
		}
	}
}

func newEditor(repl console.Console) *liner.State {
	editor := liner.NewLiner()
	editor.SetCtrlCAborts(true)
	editor.SetTabCompletionStyle(liner.TabPrints)
	editor.SetWordCompleter(func(line string, cursor int) (head string, names []string, tail string) {
		runes := []rune(line)
		head, tail = string(runes[:cursor]), string(runes[cursor:])
		if strings.TrimSpace(head) == "" {
			return head, []string{"    "}, tail
		}
		head, names = repl.Complete(head)
		return head, names, tail
	})
	return editor
}

// prompt reads a line, or gives up when ctx ends.
func prompt(ctx context.Context, editor *liner.State, continued bool) (string, error) {
	text := ">>> "
	if continued {
		text = "... "
	}
	type answer struct {
		line string
		err  error
	}
	answers := make(chan answer, 1)
	if ctx.Err() == nil {
		go func() {
			line, err := editor.Prompt(text)
			answers <- answer{line, err}
		}()
	}
	select {
	case got := <-answers:
		return got.line, got.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// openHistory recalls earlier sessions, and returns the file to add to, or nil.
// Each line is added as it is typed, so that sessions side by side lose nothing.
func (a *app) openHistory(editor *liner.State) *os.File {
	file, err := recallHistory(editor)
	if err != nil {
		a.tell("note:", "the history will not be kept: "+err.Error())
	}
	return file
}

func recallHistory(editor *liner.State) (*os.File, error) {
	folder, err := sourcefile.ConfigFolder()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(folder, "history")
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	lines := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	recent := lines[max(0, len(lines)-liner.HistoryLimit):]
	for _, line := range recent {
		editor.AppendHistory(line)
	}
	if len(lines) > 2*len(recent) {
		if err := os.WriteFile(path, []byte(strings.Join(recent, "\n")+"\n"), 0o600); err != nil {
			return nil, err
		}
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}
