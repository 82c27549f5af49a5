package logging

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"
)

func start(t *testing.T, options Options) (*Log, *slog.Logger, *strings.Builder) {
	t.Helper()
	stderr := new(strings.Builder)
	log := New(stderr)
	if err := log.Start(options); err != nil {
		t.Fatal(err)
	}
	return log, slog.New(log.Handler()), stderr
}

func TestCategoryComesFromWithOrTheCall(t *testing.T) {
	_, logger, out := start(t, Options{Level: Error, Overrides: Overrides{USB: Trace}})
	usb, live := logger.With("category", "usb"), logger.With("category", "live")
	usb.Log(t.Context(), SlogTrace, "by with", "n", 1)
	logger.Debug("on the call", slog.String("category", "usb"))
	live.WithGroup("g").With("a", "b c").Warn("the call wins", "category", "usb", slog.Group("h", "n", 2))
	live.Warn("dropped")
	usb.Warn("dropped", "category", "live")
	logger.Warn("dropped")
	logger.Error("no category")

	got := regexp.MustCompile(`(?m)^\S+ |logging/logging_test.go:\d+: `).ReplaceAllString(out.String(), "")
	want := `TRACE   usb     by with n=1
DEBUG   usb     on the call
WARNING usb     the call wins g.a="b c" g.h.n=2
ERROR   cli     no category
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestTextCannotForgeALine(t *testing.T) {
	const text = "a\nb\r\x1b[2J\u009b\u202e\u2028\xff"
	_, logger, out := start(t, Options{Level: Info})
	logger.WithGroup(text).Info(text, text, text, "error", errors.New(text), "list", []string{text}, "category", text)
	line, ended := strings.CutSuffix(out.String(), "\n")
	if !ended || strings.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsPrint(r) }) {
		t.Errorf("got %q", out)
	}
}

func TestSilentLevelsCostNoAllocation(t *testing.T) {
	_, logger, out := start(t, Options{})
	if n := testing.AllocsPerRun(10, func() { logger.LogAttrs(t.Context(), slog.LevelError, "x", slog.Int("n", 1)) }); n != 0 || out.Len() > 0 {
		t.Errorf("%v allocations, and %q", n, out)
	}
}

func TestTemplateOffersEveryCategory(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log.cfg")
	uncommented := regexp.MustCompile(`(?m)^# (\w+ = )`).ReplaceAllString(Template, "$1")
	if err := os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(uncommented, "\n", "\r\n")), 0o644); err != nil {
		t.Fatal(err)
	}
	if levels, err := readCategories(path); err != nil || len(levels) != len(CategoryNames)+1 {
		t.Errorf("got %v, %v", levels, err)
	}
}

func TestReloadOpensAFileThatHadFailed(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "later")
	log, logger, stderr := start(t, Options{File: filepath.Join(folder, "run.log")})
	logger.Info("lost")
	log.Reload()
	if err := os.Mkdir(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	log.Reload()
	logger.Info("kept")
	log.file.close()
	text, err := os.ReadFile(filepath.Join(folder, "run.log"))
	if err != nil || !strings.HasSuffix(string(text), ": kept\n") || strings.Count(stderr.String(), "\n") != 1 {
		t.Errorf("got %q, %v, and on standard error %q", text, err, stderr)
	}
}
