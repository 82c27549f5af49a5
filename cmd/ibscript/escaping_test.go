package main

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/ibscript/ibscript/internal/testenv"
)

const (
	// awkward is markup, quotes, an escape sequence, line ends, a C1 control and a direction override.
	awkward        = "<i>]]>&\"',;\x1b[2J\r\nPASS\u009b\u202e\uffff!"
	awkwardAsText  = `<i>]]>&"',;\x1b[2J`
	awkwardInStar  = `"<i>]]>&\"',;\x1b[2J\r\nPASS\u009b\u202e\uffff!"`
	awkwardScripts = "text = " + awkwardInStar + "\n"
)

func checkPlain(t *testing.T, what string, text []byte) {
	t.Helper()
	if at := bytes.IndexFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' && r != '\t' }); at >= 0 || !utf8.Valid(text) {
		t.Errorf("%s has a control character or bad UTF-8: %q", what, text)
	}
}

// junitText returns the attributes and text of a report, which must have no element but JUnit's.
func junitText(t *testing.T, path string) (text []byte) {
	t.Helper()
	decoder := xml.NewDecoder(bytes.NewReader(read(t, path)))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text
		}
		check(t, err)
		switch token := token.(type) {
		case xml.CharData:
			text = append(text, token...)
		case xml.StartElement:
			if token.Name.Local == "i" {
				t.Errorf("markup became an element of %s", path)
			}
			for _, attribute := range token.Attr {
				text = append(text, attribute.Value...)
			}
		}
	}
}

func TestAwkwardTextStaysText(t *testing.T) {
	testenv.Long(t)
	if goruntime.GOOS == "windows" {
		t.Skip("a file's name cannot hold such text")
	}
	t.Parallel()
	folder, trace := t.TempDir(), awkward+".pcapng"
	for name, content := range map[string]string{
		awkward + "_test.star": awkwardScripts + `
def test_it():
    trace([packet(mad = {"mgmt_class": 1, "method": "GET_RESP"}, node_description = {"description": text})]).save(text + ".pcapng")
    print(text)
    fail(text)
`,
		"rules.star": awkwardScripts + `
r = rule("odd", text)
def judge(p):
    r.check(False, "said " + text + " of {node_description.description}")
    mark(text)
    metric(text, 1)
on("node_description", judge)
`} {
		check(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644))
	}
	run := func(exit, mentions int, args ...string) []byte {
		t.Helper()
		cmd, stderr := command(t, args...)
		cmd.Dir = folder
		stdout, err := cmd.Output()
		all := append(stderr.Bytes(), stdout...)
		checkPlain(t, strings.Join(args, " "), all)
		if exitCode(err) != exit || bytes.Count(all, []byte(awkwardAsText)) < mentions {
			t.Fatalf("%q: exit code %d\n%s", args, exitCode(err), all)
		}
		if args[0] == "verify" && bytes.Contains(all, []byte("\nPASS\\")) {
			t.Errorf("%q: the text begins a line of its own\n%s", args, all)
		}
		return stdout
	}
	run(1, 3, "test", "--junit", "test.xml")
	run(1, 6, "verify", "-v", "-s", "rules.star", "--junit", "verify.xml", "--annotate", "a.pcapng", "--extract", "x", trace)
	check(t, os.WriteFile(filepath.Join(folder, "old.json"), run(1, 0, "verify", "--json", "-s", "rules.star", trace), 0o644))
	run(3, 3, "verify", "--baseline", "old.json", "-s", "checks/rc.star", trace)
	run(2, 1, "verify", trace+".missing")
	run(0, 1, "show", trace)
	run(0, 2, "show", "-V", "a.pcapng")
	run(0, 1, "show", "-e", "node_description.description", trace)
	for name, mentions := range map[string]int{"test.xml": 3, "verify.xml": 4} {
		text := junitText(t, filepath.Join(folder, name))
		checkPlain(t, name, text)
		if bytes.Count(text, []byte(awkwardAsText)) < mentions {
			t.Errorf("%s lacks the text: %s", name, text)
		}
	}
	mentionsIt := func(cell string) bool { return strings.Contains(cell, awkwardAsText) }
	for _, fields := range [][]string{nil, {"-e", "node_description.description", "-e", "frame.comment"}} {
		rows, err := csv.NewReader(bytes.NewReader(run(0, 0, append([]string{"show", "--csv", "a.pcapng"}, fields...)...))).ReadAll()
		if err != nil || len(rows) != 2 || !slices.ContainsFunc(rows[1], mentionsIt) {
			t.Errorf("the CSV has the rows %q: %v", rows, err)
		}
	}
	if names, _ := filepath.Glob(filepath.Join(folder, "x", "*")); len(names) != 1 || filepath.Base(names[0]) != "i_2J_PASS_-odd-frame1.pcapng" {
		t.Errorf("the extracts are %q", names)
	}
}
