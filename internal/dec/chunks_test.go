package dec_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
)

var testOptions = dec.Options{Funcs: []*dec.Func{
	{Name: "diff8", Bits: 8, Signed: true, Pair: func(a, b uint64) uint64 { return uint64(int8(a - b)) }},
	{Name: "crc32", Bits: 32, Digest: func(data []byte) uint64 { return uint64(crc32.ChecksumIEEE(data)) }},
}}

// chunks cuts the files of a testdata folder at lines of "---". Leading newlines keep each line's number.
func chunks(t testing.TB, folder string) (sources []dec.Source) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", folder, "*.dec"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files in %s: %v", folder, err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		lines := 0
		for chunk := range strings.SplitSeq(string(text), "\n---\n") {
			sources = append(sources, dec.Source{Name: path, Text: strings.Repeat("\n", lines) + chunk})
			lines += strings.Count(chunk, "\n") + 2
		}
	}
	return sources
}

func chunkName(s dec.Source) string {
	return fmt.Sprintf("%s:%d", filepath.Base(s.Name), 1+len(s.Text)-len(strings.TrimLeft(s.Text, "\n")))
}

func compile(t testing.TB, texts ...string) *dec.Program {
	t.Helper()
	var sources []dec.Source
	for i, text := range texts {
		sources = append(sources, dec.Source{Name: fmt.Sprintf("%d.dec", i), Text: text})
	}
	program, err := dec.Compile(testOptions, sources...)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func condition(t testing.TB, program *dec.Program, text string) *dec.Condition {
	t.Helper()
	c, err := program.Condition(dec.Plain("condition", text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func diagnostics(t testing.TB, err error) dec.Diagnostics {
	t.Helper()
	var list dec.Diagnostics
	if err != nil && !errors.As(err, &list) {
		t.Fatalf("the error is not a list of diagnostics: %v", err)
	}
	return list
}

// sample is the captured part of a frame, and its length on the wire.
type sample struct {
	data   []byte
	length int
}

// parseSample reads hex digits, of which those after a "|" were not captured.
func parseSample(t testing.TB, text string) sample {
	t.Helper()
	captured, lost, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "|")
	data, err := hex.DecodeString(captured)
	if err != nil {
		t.Fatal(err)
	}
	return sample{data, len(data) + len(lost)/2}
}

func (s sample) into(p *dec.Packet, d *dec.Decoder) *dec.Packet {
	p.Frame = dec.Frame{Number: 1, LinkType: 1, Length: s.length, Captured: len(s.data)}
	d.Decode(p, s.data)
	return p
}

func (s sample) decode(d *dec.Decoder) *dec.Packet { return s.into(d.NewPacket(), d) }

var truths = map[string]dec.Truth{"true": dec.True, "false": dec.False, "unknown": dec.Unknown}

// verify checks a claim: "true COND", "false COND", "unknown COND" or "print TEMPLATE => TEXT".
// The packet is made for the headers that the claim names.
func verify(t *testing.T, program *dec.Program, claim string, packet func(dec.Usage) *dec.Packet) {
	t.Helper()
	verb, text, _ := strings.Cut(claim, " ")
	if verb == "print" {
		text, want, _ := strings.Cut(text, " => ")
		template, err := program.Template(dec.Plain("template", text))
		if err != nil {
			t.Error(err)
		} else if got := template.Formatter().String(packet(template.Usage)); got != want {
			t.Errorf("%s printed %q, want %q", text, got, want)
		}
		return
	}
	want, ok := truths[verb]
	c, err := program.Condition(dec.Plain("condition", text))
	if !ok || err != nil {
		t.Errorf("bad claim %q: %v", claim, err)
	} else if got := c.Matcher().Eval(packet(c.Usage)); got != want {
		t.Errorf("%s is %s, want %s", text, []string{"false", "true", "unknown"}[got], verb)
	}
}

// TestDecode runs testdata/decode, where "#> HEX" gives a frame and each "#: CLAIM" after it must hold.
func TestDecode(t *testing.T) {
	for _, source := range chunks(t, "decode") {
		t.Run(chunkName(source), func(t *testing.T) {
			runClaims(t, compile(t, source.Text), source.Text)
		})
		t.Run(chunkName(source)+" with BOM, CRLF and tabs", func(t *testing.T) {
			runClaims(t, compile(t, fromWindows(source.Text)), source.Text)
		})
	}
}

func fromWindows(text string) string {
	return "\ufeff" + strings.NewReplacer("\n", "\r\n", "    ", "\t").Replace(text)
}

func runClaims(t *testing.T, program *dec.Program, text string) {
	var frame sample
	whole := program.NewDecoder(nil)
	for i, line := range strings.Split(text, "\n") {
		if digits, ok := strings.CutPrefix(line, "#>"); ok {
			frame = parseSample(t, digits)
		} else if claim, ok := strings.CutPrefix(line, "#: "); ok {
			t.Run(fmt.Sprint("line ", i+1), func(t *testing.T) {
				verify(t, program, claim, func(dec.Usage) *dec.Packet { return frame.decode(whole) })
			})
			t.Run(fmt.Sprint("line ", i+1, " no deeper than needed"), func(t *testing.T) {
				verify(t, program, claim, func(u dec.Usage) *dec.Packet {
					return frame.decode(program.NewDecoder(program.Needs(program.Levels()[0], u.Headers)))
				})
			})
		}
	}
}

// TestErrors runs testdata/errors, where each "### TEXT" on a line is part of one error on that line, or of its hint.
func TestErrors(t *testing.T) {
	for _, source := range chunks(t, "errors") {
		t.Run(chunkName(source), func(t *testing.T) {
			expectErrors(t, source)
			source.Text = fromWindows(source.Text)
			expectErrors(t, source)
		})
	}
}

func expectErrors(t *testing.T, source dec.Source) {
	wanted := map[int][]string{}
	for i, line := range strings.Split(source.Text, "\n") {
		wanted[i+1] = strings.Split(strings.TrimSpace(line), "### ")[1:]
	}
	_, err := dec.Compile(testOptions, source)
	for _, d := range diagnostics(t, err) {
		want := wanted[d.Line]
		if len(want) == 0 || !strings.Contains(d.Message+": "+d.Hint, strings.TrimSpace(want[0])) {
			t.Errorf("unexpected: %v", d)
			continue
		}
		wanted[d.Line] = want[1:]
	}
	for line, missing := range wanted {
		if len(missing) > 0 {
			t.Errorf("%s:%d: missing: %q", source.Name, line, missing)
		}
	}
}
