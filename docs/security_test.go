package docs_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/console"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// sandbox is a folder of files, and an engine to run them.
type sandbox struct {
	*testing.T
	engine *runtime.Engine
	dir    string
}

func newSandbox(t *testing.T) sandbox {
	t.Helper()
	engine, err := stdlib.NewEngine(stdlib.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return sandbox{t, engine, t.TempDir()}
}

func (s sandbox) write(name, text string) lang.Source {
	s.Helper()
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		s.Fatal(err)
	}
	return lang.Source{Name: path, Text: text}
}

func (s sandbox) compile(text string) error {
	_, err := s.engine.CompileSource(runtime.Options{}, lang.Source{Name: "s.star", Text: text})
	return err
}

func (s sandbox) list(text string) []runtime.Test {
	s.Helper()
	tests, err := s.engine.ListTests(s.Context(), runtime.TestOptions{}, s.write("a_test.star", text).Name)
	if err != nil {
		s.Fatal(err)
	}
	return tests
}

func (s sandbox) passes(body string) {
	s.Helper()
	if report := s.engine.RunTests(s.Context(), runtime.TestOptions{}, s.list("def test_it():"+body)); report.Verdict != runtime.Pass {
		s.Errorf("%+v", report.Tests)
	}
}

func (s sandbox) holds(names ...string) {
	s.Helper()
	entries, err := os.ReadDir(s.dir)
	if err != nil || !slices.EqualFunc(entries, names, func(e os.DirEntry, name string) bool { return e.Name() == name }) {
		s.Errorf("the folder holds %v (%v), want %v", entries, err, names)
	}
}

func TestEveryBuiltinIsOnTheSecurityPage(t *testing.T) {
	s := newSandbox(t)
	listed := func(kind string) []string {
		return strings.Fields(languageBlocks(t, "security.md", "text "+kind)[0].Text)
	}
	const ofStarlark = "False None True abs all any bool bytes chr dict dir enumerate fail float getattr hasattr hash int len " +
		"list max min ord print range repr reversed set sorted str tuple type zip"
	const ofConsole = "count frame help select show tree"
	considered := slices.Concat(listed("script"), listed("test"), strings.Fields(ofStarlark+" "+ofConsole))

	// The console has every built-in, and its completion adds only the names of headers and their fields.
	session := handle.Of(s.engine).Console(console.Options{Output: io.Discard})
	_, offered := session.Complete("")
	for _, name := range slices.Concat(offered, starlark.Universe.Keys()) {
		if !slices.Contains(considered, name) && session.Feed(t.Context(), "_ = "+name) == nil {
			t.Errorf("%s is new: say in security.md what it can touch", name)
		}
	}
	if err := s.compile("[" + strings.Join(listed("script"), ", ") + "]"); err != nil {
		t.Error(err)
	}
	for _, name := range listed("test") {
		if err := s.compile(name); err == nil || !slices.Contains(offered, name) {
			t.Errorf("%s must be for tests alone", name)
		}
	}
}

func TestAScriptReadsAnyPathButOnlyAsSource(t *testing.T) {
	s := newSandbox(t)
	library, notes := s.write("library.star", "x = 1"), s.write("notes.txt", "some private words\n")
	if err := s.compile(fmt.Sprintf("load(%q, 'x')", library.Name)); err != nil {
		t.Error(err)
	}
	for _, call := range []string{"load(%q, 'x')", "decoder(%q)"} {
		if err := s.compile(fmt.Sprintf(call, notes.Name)); err == nil || !strings.Contains(err.Error(), "some private words") {
			t.Errorf("%s gives %v, and the page says that it quotes the line", call, err)
		}
	}
	for _, module := range []string{"time", "json", "math"} {
		if s.compile(fmt.Sprintf("load(%q, %[1]q)", module)) == nil {
			t.Errorf("%s can be loaded", module)
		}
	}
}

func TestAScriptInATestStaysAScript(t *testing.T) {
	s := newSandbox(t)
	s.passes(`
    frames = trace([packet(bth = {}, time = 0), packet(bth = {}, time = 5 * ms)])
    assert.fails(lambda: verify(script("trace([])"), frames), "not defined")
    assert.eq(verify(script("rule('r').cover('bth')\non_finish(lambda: None if now() == 5 * ms else fail(now()))"), frames).verdict, "pass")
    strict = script("rule('r').never('bth')")
    assert.eq(verify(strict, frames).verdict, "fail")
    assert.eq(verify([strict, script("waive('*', 'mine')")], frames).verdict, "pass")
    record(script("trigger('bth')"), frames)`)
	s.holds("a_test.star")
}

func TestATestWritesAnywhereButReplacesOnlyWhenItSaysSo(t *testing.T) {
	newSandbox(t).passes(fmt.Sprintf(`
    path, frames = %q, trace([packet(bth = {})])
    assert.fails(lambda: frames.save(path), "exists")
    assert.fails(lambda: open_trace(path))
    frames.save(path, overwrite = True)
    assert.eq(len(open_trace(path)), 1)`, newSandbox(t).write("notes.txt", "words").Name))
}

func TestListingSavesAndLintDoesNot(t *testing.T) {
	const text = "trace([packet(bth = {})]).save('out.pcapng')\n"
	s := newSandbox(t)
	if found := s.engine.Lint(t.Context(), nil, []lang.Source{s.write("a_test.star", text), s.write("b.star", text)}); len(found) > 0 {
		t.Error(found)
	}
	s.holds("a_test.star", "b.star")
	s.list(text)
	s.holds("a_test.star", "b.star", "out.pcapng")
}

func TestTheTimeoutStopsATest(t *testing.T) {
	s := newSandbox(t)
	tests := s.list("def test_it():\n    while True: pass")
	report := s.engine.RunTests(t.Context(), runtime.TestOptions{Timeout: 50 * time.Millisecond}, tests)
	if report.Verdict != runtime.Fail || !strings.Contains(report.Tests[0].Message, "stopped after 50ms") {
		t.Errorf("%+v", report.Tests)
	}
}
