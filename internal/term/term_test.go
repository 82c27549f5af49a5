package term

import (
	"bytes"
	"testing"
	"time"
)

func TestProgressLine(t *testing.T) {
	if got, want := progressLine(50<<20, 150<<20, 2*time.Second), "[##########                    ]  33%  50 MB, 25 MB/s"; got != want {
		t.Errorf("a file: got %q, want %q", got, want)
	}
	if got, want := progressLine(50<<20, 0, time.Second), "50 MB, 50 MB/s"; got != want {
		t.Errorf("a pipe: got %q, want %q", got, want)
	}
	if StartProgress(new(bytes.Buffer), "run.pcap", nil) != nil {
		t.Error("a bar was started without a terminal")
	}
}

func TestTableAlignsPaintedCells(t *testing.T) {
	var text bytes.Buffer
	out := NewOutput(&text)
	out.Enabled = true
	out.Table("", [][]string{{out.Paint("red", "é"), "1"}, {"abc", "2"}})
	if err := out.Flush(); err != nil {
		t.Fatal(err)
	}
	if want := "\x1b[31mé\x1b[0m    1\nabc  2\n"; text.String() != want {
		t.Errorf("got %q, want %q", text.String(), want)
	}
}

func TestTableMeasuresColumnsAndNotCharacters(t *testing.T) {
	var text bytes.Buffer
	out := NewOutput(&text)
	out.Table("", [][]string{{"端口", "wide"}, {"e\u0301", "combining"}, {"abcd", "plain"}})
	if err := out.Flush(); err != nil {
		t.Fatal(err)
	}
	if want := "端口  wide\ne\u0301     combining\nabcd  plain\n"; text.String() != want {
		t.Errorf("got %q, want %q", text.String(), want)
	}
	if got := clip("端口ab", 3); got != "端" {
		t.Errorf("three columns hold %q", got)
	}
}
