package dec_test

import (
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
)

// readAll reads everything that a packet offers, as the display does.
func readAll(program *dec.Program, p *dec.Packet) {
	program.TreeView(true).Lines(p)
	program.TreeView(false).Lines(p)
	program.SummaryView().Lines(p)
	dec.Describe(p.Shape)
}

// refused reports whether compiling failed, and checks that each error has a place and is safe to print.
func refused(t *testing.T, err error) bool {
	for _, d := range diagnostics(t, err) {
		if d.Line < 1 || d.Column < 1 || d.Message == "" || strings.ContainsAny(d.Error(), "\x1b\r\x00") {
			t.Fatalf("bad diagnostic %q", d.Error())
		}
	}
	return err != nil
}

func FuzzDecoderFile(f *testing.F) {
	for _, source := range append(chunks(f, "decode"), chunks(f, "errors")...) {
		var code strings.Builder
		for line := range strings.Lines(source.Text) {
			line, _, _ = strings.Cut(line, "#")
			if strings.TrimSpace(line) != "" {
				code.WriteString(strings.TrimSpace(line) + "\n")
			}
		}
		f.Add(code.String(), append(samplesOf(f, source), sample{})[0].data)
	}
	f.Add(tracked, []byte{0x81, 1, 2})
	f.Fuzz(func(t *testing.T, text string, data []byte) {
		program, err := dec.Compile(testOptions, dec.Source{Name: "fuzz.dec", Text: text})
		if refused(t, err) {
			return
		}
		decoder := program.NewDecoder(nil)
		for _, frame := range []sample{{data, len(data)}, {data[:len(data)/2], len(data)}, {data, len(data)}} {
			readAll(program, sameAsFresh(t, program, decoder, frame))
		}
	})
}

// fixture is a chunk of testdata/decode.
type fixture struct {
	program *dec.Program
	samples []sample
}

// fixtures compiles every chunk, and calls seed with each of its claims.
func fixtures(f *testing.F, seed func(index uint8, verb, text string)) (all []fixture) {
	for i, source := range chunks(f, "decode") {
		all = append(all, fixture{compile(f, source.Text), samplesOf(f, source)})
		for line := range strings.SplitSeq(source.Text, "\n") {
			if claim, ok := strings.CutPrefix(line, "#: "); ok {
				verb, text, _ := strings.Cut(claim, " ")
				seed(uint8(i), verb, text)
			}
		}
	}
	return all
}

func FuzzCondition(f *testing.F) {
	all := fixtures(f, func(index uint8, verb, text string) {
		if verb != "print" {
			f.Add(index, text)
		}
	})
	f.Fuzz(func(t *testing.T, index uint8, text string) {
		x := all[int(index)%len(all)]
		c, err := x.program.Condition(dec.Plain("fuzz", text))
		if refused(t, err) {
			return
		}
		whole, shallow := x.program.NewDecoder(nil), x.program.NewDecoder(x.program.Needs(x.program.Levels()[0], c.Headers))
		for _, frame := range x.samples {
			p := frame.decode(whole)
			if want, got := c.Matcher().Eval(p), c.Matcher().Eval(frame.decode(shallow)); got != want {
				t.Fatalf("%x gives %d, but %d when decoded no deeper than needed", frame.data, want, got)
			}
			c.BindFields(p.Shape).Eval(p)
			c.BindHeaders(p.Shape).Eval(p)
			for _, field := range c.Fields() {
				field.Getter().All(p)
			}
		}
	})
}

func FuzzTemplate(f *testing.F) {
	all := fixtures(f, func(index uint8, verb, text string) {
		text, _, _ = strings.Cut(text, " => ")
		if verb != "print" {
			text = "{" + text + "}"
		}
		f.Add(index, text)
	})
	f.Fuzz(func(t *testing.T, index uint8, text string) {
		x := all[int(index)%len(all)]
		template, err := x.program.Template(dec.Plain("fuzz", text))
		if refused(t, err) {
			return
		}
		decoder, formatter := x.program.NewDecoder(nil), template.Formatter()
		for _, frame := range x.samples {
			if out := formatter.String(frame.decode(decoder)); strings.Count(out, "\x1b") > strings.Count(text, "\x1b") {
				t.Fatalf("an escape from the wire was printed: %q", out)
			}
		}
	})
}

func FuzzDecode(f *testing.F) {
	all := fixtures(f, func(uint8, string, string) {})
	for i, x := range all {
		for _, frame := range x.samples {
			f.Add(uint8(i), x.samples[0].data, frame.data, uint16(frame.length-len(frame.data)))
		}
	}
	f.Fuzz(func(t *testing.T, index uint8, earlier, data []byte, lost uint16) {
		program := all[int(index)%len(all)].program
		decoder, length := program.NewDecoder(nil), len(data)+int(lost)
		// The cache can confuse only frames of the same lengths.
		sample{append(earlier[:len(earlier):len(earlier)], data...)[:len(data)], length}.decode(decoder)
		p := sameAsFresh(t, program, decoder, sample{data, length})
		if lost > 0 && !p.Shape.Truncated {
			t.Fatal("a cut frame is not marked truncated")
		}
		readAll(program, p)
	})
}
