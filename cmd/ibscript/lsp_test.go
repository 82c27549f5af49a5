package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/uri"

	"github.com/ibscript/ibscript/internal/testenv"
)

const (
	fanDecoder = "enum gear {\n    1 SLOW\n    2 FAST\n}\n\nheader fan {\n    at udp.data when udp.dst_port == 9\n    speed u8 as gear \"How fast it turns\"\n}\n"
	oneRule    = "r = rule('a', 'é😀'); "
)

func TestTheEditorShowsProblemsInPlace(t *testing.T) {
	t.Parallel()
	e := startEditor(t, map[string]string{"lib/_outer.star": "load('_inner.star', 'x')\ny = x\n", "lib/_inner.star": "x = 1 // 0\n"})
	e.expectProblem("a.star", "\uFEFF"+oneRule+"r.never('bth.«pns» == 1')\r\n", `did you mean "psn"?`)
	e.expectProblem("a.star", "# é\r\n\r\n"+oneRule+"r.never('bth', msg = '😀 {bth.«pns»}')\r\n", "no field")
	e.expectProblem("a.star", "x = 1\ny = 2 «$» 3\n", "unexpected")
	e.expectProblem("a.star", "load('«lib/_outer.star»', 'y')\nprint(y)\n", "_inner.star:1: floored division by zero")
	e.expectProblem("a_test.star", "def test_a():\n    «pakcet»()\n", `"packet"`)
	e.expectProblem("lib/b.dec", "# 😀\r\nheader b {\r\n    at udp.data when udp.«dst_prot» == 9\r\n    x u8\r\n}\r\n", "dst_port")

	e.expectProblem("a.star", oneRule+"r.never(  # 'bth.pns == 1'\n    'bth.«pns» == 1')\n", "no field")
	e.expectProblem("a.star", oneRule+`r.never("bth\t&& bth.psn == «\"é\"»")`, "cannot be compared")

	// Neither the decoder nor the library is ever saved.
	e.edit("sub/fan.dec", fanDecoder)
	e.edit("sub/_fan.star", "decoder('fan.dec')\nlet(fast = 'fan.speed == FAST')\nLIMIT = 1\n")
	script := "load('sub/_fan.star', 'LIMIT')\n" + oneRule + "r.never('fast && fan.«sped» > %d' % LIMIT)\n"
	at := e.expectProblem("a.star", script, `did you mean "speed"?`)
	var actions []struct {
		Edit struct{ Changes map[string][]lspEdit }
	}
	e.ask("codeAction", "a.star", at, &actions)
	if len(actions) != 1 || !slices.Equal(actions[0].Edit.Changes[e.uri("a.star")], []lspEdit{{at, "speed"}}) {
		t.Errorf("the fixes are %+v", actions)
	}
	e.edit("sub/fan.dec", strings.ReplaceAll(fanDecoder, "speed", "sped"))
	if got := e.diagnostics("a.star"); len(got) != 1 || !strings.Contains(got[0].Message, `_fan.star:2: fan has no field "speed"`) {
		t.Errorf("after an edit of its decoder, the script has %+v", got)
	}
}

func TestOneErrorDoesNotHideThoseInStrings(t *testing.T) {
	t.Parallel()
	e := startEditor(t, nil)
	const wrong = "r.never('bth.pns == 1', msg = '{reth.vaa}')\r\n"
	for text, want := range map[string]string{
		wrong:                                     "pns vaa",
		wrong + "fail('no')\n":                    "fail pns vaa",
		"x = fail('no')\nprint(x)\n" + wrong:      "fail pns vaa",
		"nothing()\n" + wrong:                     "nothing pns vaa",
		"x = 2 $ 3\nr.never('bht')\n":             "$ bht",
		"def f(:\n    pass\n" + wrong:             ": pns vaa",
		"let(a = 'bth.foo')\n" + wrong:            "foo pns vaa",
		"let(a = fail())\nr.never('a')\n" + wrong: "fail pns vaa",
		"param('a', 1)\ndef f():\n    param('b', fail())\nf()\nr.never('bth.psn == param.b')\n": "fail",
	} {
		text = "r = rule('a')\n" + text
		e.edit("a.star", text)
		var marked []string
		for _, d := range e.diagnostics("a.star") {
			marked = append(marked, strings.Split(text, "\n")[d.Range.Start.Line][d.Range.Start.Character:d.Range.End.Character])
		}
		slices.Sort(marked)
		if got := strings.Join(marked, " "); got != want {
			t.Errorf("%q: the errors are at %q, want %q", text, got, want)
		}
	}
}

func TestTheServerBearsWithItsEditor(t *testing.T) {
	t.Parallel()
	e := startEditor(t, nil)
	_, err := io.WriteString(e.in, "Content-Length: 1\r\n\r\n{")
	check(t, err)
	if e.receive().Error == nil {
		t.Error("a malformed message gets no error")
	}

	// A URI in a spelling of its own, and changes of ranges.
	document := object{"uri": "file:/no/such/a%3a@b.star", "version": 1, "text": "\uFEFF# é\r\non('bth.psn == 1', print) # 😀x"}
	change := func(from, to int, text string) object {
		return object{"range": lspRange{lspPosition{1, from}, lspPosition{1, to}}, "text": text}
	}
	e.send(object{"method": "textDocument/didOpen", "params": object{"textDocument": document}})
	document["version"] = 2
	e.send(object{"method": "textDocument/didChange", "params": object{
		"textDocument": document, "contentChanges": []object{change(0, 0, "'😀'; "), change(14, 17, "pns")},
	}})
	var published struct {
		URI         string
		Version     int
		Diagnostics []lspDiagnostic
	}
	for published.Version != 2 {
		check(t, json.Unmarshal(e.receive().Params, &published))
	}
	if found := published.Diagnostics; published.URI != document["uri"] || len(found) != 1 || found[0].Range != (lspRange{lspPosition{1, 14}, lspPosition{1, 17}}) {
		t.Errorf("got %+v", published)
	}
}

func TestTheServerEndsAsTheProtocolSays(t *testing.T) {
	t.Parallel()
	place := object{"textDocument": object{"uri": "untitled:a", "text": "while True:\n    pass\n"}, "position": lspPosition{}}
	for last, want := range map[string]int{"shutdown": 0, "exit": 1} {
		var in, out bytes.Buffer
		e := &editor{t: t, in: &in}
		e.send(object{"id": 1, "method": "initialize", "params": object{"rootUri": nil, "capabilities": []object{}}})
		e.send(object{"method": "textDocument/didOpen", "params": place})
		e.send(object{"id": 2, "method": "textDocument/completion", "params": place})
		e.send(object{"id": 3, "method": last})
		e.send(object{"method": "exit"})
		cmd, stderr := command(t, "lsp", "--stdio")
		cmd.Stdin, cmd.Stdout = &in, &out
		_ = cmd.Run() // its code is judged
		if code := cmd.ProcessState.ExitCode(); code != want || last == "shutdown" && !strings.Contains(out.String(), `"covergroup"`) {
			t.Errorf("after %s the code is %d, with %s%.500s", last, code, stderr, &out)
		}
	}
}

func TestTheEditorKnowsNamesInBrokenFiles(t *testing.T) {
	t.Parallel()
	e := startEditor(t, map[string]string{"lib/fan.dec": fanDecoder, "lib/_fan.star": "decoder('fan.dec')\nlet(gear = 'fan.speed')\ndef helper(): pass\n"})
	const top = "load('lib/_fan.star', 'helper')\nparam('most', 4)\nbroken = (1 +\n" + oneRule
	for _, c := range []struct{ file, text, name, hover, definedIn string }{
		{"a.star", top + `r.never("bth.«psn`, "psn", "bth.psn u24", ".dec"},
		{"a.star", top + `r.never("aeth.kind == «NAK`, "NAK", "ack_kind.NAK", ".dec"},
		{"a.star", top + `r.never("bth", msg = "{fan.«speed`, "speed", "How fast it turns", "lib/fan.dec"},
		{"a.star", top + `r.never("gear == «FAST`, "FAST", "gear.FAST = 2", "lib/fan.dec"},
		{"a.star", top + `r.never("bth.psn > param.«most`, "most", "param('most', 4)", "a.star"},
		{"a.star", top + `r.never("any(path_record, (sl == 1) && «slid`, "slid", "path_record.slid", ".dec"},
		{"a.star", top + `r.never("all(fan, (speed) == «FAST`, "FAST", "gear.FAST = 2", "lib/fan.dec"},
		{"a.star", top + `r.never("bth &&\n«aeth`, "aeth", "header aeth", ".dec"},
		{"a.star", top + "\nC = '«aeth'\nr.never(C)", "aeth", "header aeth", ".dec"},
		{"a.star", top + `g.point("a", "fan.speed", bins = {"b": "SLOW..«FAST`, "FAST", "gear.FAST = 2", "lib/fan.dec"},
		{"a.star", top + `g.point("a", bins = {"b": "«aeth`, "aeth", "header aeth", ".dec"},
		{"a.star", top + `encode(fan = {"«speed`, "speed", "How fast it turns", "lib/fan.dec"},
		{"a.star", top + `int.«from_bytes(`, "from_bytes", "from_bytes(bytes", "builtins.txt"},
		{"a.star", top + `r.«never(`, "never", "never(cond", "builtins.txt"},
		{"a.star", top + `«counter(`, "counter", "counter(cond", "builtins.txt"},
		{"a.star", top + `«helper(`, "helper", "def helper()", "lib/_fan.star"},
		{"a.star", top + "\ndef f(p):\n    p.reth.«va\non('reth', f)", "va", "reth.va u64", ".dec"},
		{"b.dec", "header b {\n    at udp.data when udp.«dst_port ==\n", "dst_port", "udp.dst_port u16", ".dec"},
		{"b.dec", "header b {\n    size u8\n    body bytes[«size +\n", "size", "b.size u8", "b.dec"},
		{"b.dec", "enum mode { 1 ON }\nheader b {\n    m u8 as mode\n    if m == «ON\n", "ON", "mode.ON = 1", "b.dec"},
	} {
		at := e.edit(c.file, c.text)
		var list struct{ Items []struct{ Label string } }
		e.ask("completion", c.file, at, &list)
		if !slices.Contains(list.Items, struct{ Label string }{c.name}) {
			t.Errorf("%q: the completions are %v", c.text, list.Items)
		}
		var hover struct{ Contents struct{ Value string } }
		e.ask("hover", c.file, at, &hover)
		if !strings.Contains(hover.Contents.Value, c.hover) {
			t.Errorf("%q: the hover is %q", c.text, hover.Contents.Value)
		}
		var places []struct {
			URI   uri.URI
			Range lspRange
		}
		e.ask("definition", c.file, at, &places)
		if len(places) != 1 || !strings.HasSuffix(string(places[0].URI), c.definedIn) {
			t.Errorf("%q: the definitions are %v", c.text, places)
			continue
		}
		text, found := unmarked(c.text), places[0].Range
		if c.definedIn != c.file {
			text = string(read(t, places[0].URI.FsPath()))
		}
		if line := strings.Split(text, "\n")[found.Start.Line]; !strings.HasPrefix(line[found.Start.Character:], c.name) {
			t.Errorf("%q: the definition is at %v, in %q", c.text, found, line)
		}
	}
}

func TestTheEditorFormats(t *testing.T) {
	t.Parallel()
	e := startEditor(t, nil)
	for _, c := range []struct{ file, text, want string }{
		{"a.star", "x = 1\r\n«y=[1,2]\r\n»z = 3\r\n", "y = [1, 2]\r\n"},
		{"a.dec", "header a {\n«x u8\n»}\n", "    x u8\n"},
		{"a.star", "x=(\n", ""},
	} {
		at := e.edit(c.file, c.text)
		var edits []lspEdit
		e.ask("formatting", c.file, at, &edits)
		if c.want == "" && len(edits) > 0 || c.want != "" && !slices.Equal(edits, []lspEdit{{at, c.want}}) {
			t.Errorf("%q: got %+v", c.text, edits)
		}
	}
}

func TestAScriptCannotHarmTheEditor(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	e := startEditor(t, nil)
	at := e.edit("a.star", "while True:\n    pass\non('bth.«")
	var list struct{ Items []struct{ Label string } }
	e.ask("completion", "a.star", at, &list)
	if len(list.Items) == 0 {
		t.Error("there is no completion in a script that loops")
	}
	// Each of these is still running when the next edit comes.
	for _, endless := range []string{"while True:\n    pass\n", "x = 3\nwhile True:\n    x = x * x\n"} {
		e.edit("a.star", endless)
		e.ask("completion", "a.star", at, &list)
		e.expectProblem("a.star", "«nothing»()\n", "not defined")
	}
	e.expectProblem("a.star", "print(1)\n«while» True:\n    pass\n", "endless loop")
	// On a busy machine, the time may run out before the memory.
	e.edit("a.star", "x = [0] * 100000000\n")
	if got := e.diagnostics("a.star"); len(got) != 1 || !regexp.MustCompile("512 MB|a huge number or list").MatchString(got[0].Message) {
		t.Errorf("a huge list gives %+v", got)
	}
	e.expectProblem("a_test.star", "trace([packet(bth = {})]).save('out.pcapng')\n«open_trace»('"+os.DevNull+"')\n", "no plain file")
	if entries, _ := os.ReadDir(e.folder); len(entries) > 0 {
		t.Errorf("the folder now holds %v", entries)
	}
}

// tshark lists 16 frames in the sample, of which 7 have the opcode 7, 2 have 8, and none has 9.
func TestTheEditorCountsInASample(t *testing.T) {
	t.Parallel()
	e := startEditor(t, map[string]string{"run.pcap": string(read(t, faultyCapture))}, "--sample", "run.pcap")
	for text, want := range map[string]string{
		"def make(id):\n    rule(id).never('bth.opcode == 8')\n«make('a')\n":           "a: 16 events, 2 findings in run.pcap",
		"«rule('a').cover('bth.opcode == 7')\n":                                        "a: 16 events, 7 matching, 0 findings in run.pcap",
		"«covergroup('g', when = 'bth').point('op', 'bth.opcode', bins = [7, 8, 9])\n": "g: 16 events, 2 of 3 bins covered, 0 findings in run.pcap",
		"«on('frame.number == 3', lambda p: fail('no'))\nrule('a').never('bth')\n":     "run.pcap: the script fails at frame 3: fail: no",
	} {
		at := e.edit("a.star", text)
		var lenses []struct {
			Range   lspRange
			Command struct{ Title string }
		}
		e.ask("codeLens", "a.star", at, &lenses)
		if len(lenses) != 1 || lenses[0].Range != at || lenses[0].Command.Title != want {
			t.Errorf("%q: got %+v, want %q", text, lenses, want)
		}
	}
}

func TestNeovimWithTheManualsLines(t *testing.T) {
	t.Parallel()
	folder, setup := t.TempDir(), ""
	for _, block := range fencedBlock.FindAllStringSubmatch(string(read(t, "../../docs/editor.md")), -1) {
		if block[1] == "lua" {
			setup += block[3]
		}
	}
	for name, text := range map[string]string{
		"init.lua": setup, "steps.lua": string(read(t, "testdata/neovim.lua")), "run.pcap": string(read(t, faultyCapture)),
		"a.star": "\uFEFFrule('a', 'é😀').never('bth.opcod == 8')\r\n",
	} {
		check(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
	}
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "nvim"), "--headless", "-n", "-i", "NONE", "-u", "init.lua", "-S", "steps.lua", "a.star")
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "XDG_CACHE_HOME="+folder, "XDG_STATE_HOME="+folder, "XDG_DATA_HOME="+folder, "XDG_CONFIG_HOME="+folder)
	out, err := cmd.CombinedOutput()
	check(t, err)
	for _, want := range []string{
		`error: opcod: bth has no field "opcod"; did you mean "opcode"?`,
		"completion: opcode\n", "fixed: rule('a', 'é😀').never('bth.opcode == 8')", "count: a: 16 events, 2 findings in run.pcap", "definition: ibscriptdec: opcode",
	} {
		if !strings.Contains(string(out), want) {
			t.Errorf("Neovim does not say %q:\n%s", want, out)
		}
	}
}
