package hw_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/ibscript/ibscript/hw"
)

func logEntry(stamp, text string) string {
	return "[" + stamp + "][4821][0x01 0x10] -> (wire.cpp, 12, Post): " + text
}

var logEntries = []string{
	logEntry("Mar 04 08:15:02 000310", "Send MAD with TID=7"),
	logEntry("Mar 04 08:15:02 000350", "node [a] é 😀"),
	logEntry("Mar 04 08:15:02 000402", "Receive MAD with TID=7"),
	logEntry("Mar 04 08:15:02 000409", "UMAD Status=0x0000"),
}

var plainLog = strings.Join(logEntries, "\n") + "\n"

func asUTF16(order binary.AppendByteOrder, text string) (data []byte) {
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

func logForms(t testing.TB) map[string][]byte {
	crlf := strings.ReplaceAll(plainLog, "\n", "\r\n")
	forms := map[string][]byte{
		"run together":    []byte(strings.Join(logEntries, " ")),
		"no space":        []byte(strings.Join(logEntries, "")),
		"CRLF":            []byte(crlf),
		"blank lines":     []byte("\n \r\n" + strings.Join(logEntries, "\n\n")),
		"BOM":             []byte("\ufeff" + crlf),
		"UTF-16":          asUTF16(binary.LittleEndian, crlf),
		"UTF-16 big":      asUTF16(binary.BigEndian, crlf),
		"tight positions": []byte(strings.ReplaceAll(plainLog, ", ", ",")),
	}
	for compression := range compressors {
		forms[compression] = compress(t, compression, []byte(plainLog))
	}
	return forms
}

func TestEveryFormOfALogReadsAlike(t *testing.T) {
	want := mustRead(t, []byte(plainLog))
	if len(want) != 4 || want[2].Time-want[0].Time != 92_000 || want[0].LinkType != hw.LinkLog {
		t.Fatalf("read %+v", want)
	}
	for name, data := range logForms(t) {
		t.Run(name, func(t *testing.T) {
			sameFrames(t, mustRead(t, data), want)
			checkAnyInput(t, data)
		})
	}
}

func TestLogDates(t *testing.T) {
	const day = 24 * time.Hour
	for dates, want := range map[string]time.Duration{
		"Dec 31,Jan  1":                      day,
		"Dec 31,Jan 01,Dec 31,Jan 2":         2 * day,
		"Jan 01,Dec 31":                      -day,
		"Feb 28,Mar 01":                      day,
		"Feb 28,Feb 29,Mar 01":               2 * day,
		"Feb 29,Mar 01":                      day,
		"Mar 01,Feb 29":                      -day,
		"Feb 29,Dec 31,Jan 01,Feb 28,Mar 01": 366 * day,
		"Dec 31,Feb 29,Mar 01":               61 * day,
		"Jan 05,Sep 05":                      243 * day,
	} {
		var log string
		for date := range strings.SplitSeq(dates, ",") {
			log += logEntry(date+" 12:00:00 000000", "x\n")
		}
		frames := mustRead(t, []byte(log))
		if got := time.Duration(frames[len(frames)-1].Time - frames[0].Time); got != want {
			t.Errorf("%s spans %v, want %v", dates, got, want)
		}
	}
	first := time.Date(1971, time.March, 4, 8, 15, 2, 310_000, time.UTC)
	if got := mustRead(t, []byte(plainLog))[0].Time; got != first.UnixNano() {
		t.Errorf("the log begins at %v, want %v", time.Unix(0, got).UTC(), first)
	}
}

func TestNoiseInALogCostsNoEntry(t *testing.T) {
	want := mustRead(t, []byte(plainLog))
	for size := 32<<10 - 70; size < 32<<10+3; size++ {
		noise := strings.Repeat("[", size)
		frames := mustRead(t, []byte(logEntries[0]+"\n"+noise+logEntries[1]+"\n"))
		sameFrames(t, frames[len(frames)-1:], want[1:2])
	}
	frames := mustRead(t, []byte("banner\n"+plainLog+strings.Repeat("x", 1<<20)+"a\x00\x00b"+plainLog))
	sameFrames(t, frames[len(frames)-4:], want)
	if frames[0].Time != want[0].Time || len(frames) != 1+4+33+4 || !bytes.HasSuffix(frames[37].Data, []byte("a␀b")) {
		t.Errorf("%d frames, the first at %d", len(frames), frames[0].Time)
	}
	frames = mustRead(t, []byte(strings.Repeat("\x00", 5000)+plainLog))
	sameFrames(t, frames[1:], want)
}

func TestLogCutAtEveryByte(t *testing.T) {
	start, text := strings.Index(plainLog, logEntries[3]), strings.Index(plainLog, " UMAD")
	for size := start + 1; size < len(plainLog); size++ {
		frames, err := read(t, []byte(plainLog[:size]))
		if len(frames) != 4 || errors.Is(err, io.ErrUnexpectedEOF) != (size < text) {
			t.Errorf("cut after %q: %d frames, %v", plainLog[start:size], len(frames), err)
		}
	}
}

func TestOtherTextIsNoLog(t *testing.T) {
	for _, text := range []string{
		"[Mar 04 08:15:02] another program's log\n",
		logEntry("Feb 30 08:15:02 000310", "no such day\n"),
		strings.Repeat("prose\n", 20_000) + plainLog,
		"ibdiagnet2.debug" + strings.Repeat("\x00", 241) + "ustar" + plainLog,
	} {
		if _, err := read(t, []byte(text)); err == nil || !strings.Contains(err.Error(), "not a capture") {
			t.Errorf("%.30q: %v", text, err)
		}
	}
}

func TestLogOnAPipeDeliversEachLineAtOnce(t *testing.T) {
	from, to := io.Pipe()
	rescue := time.AfterFunc(10*time.Second, func() { _ = to.Close() })
	go func() { _, _ = io.WriteString(to, logEntries[0]+"\n") }()
	r, err := hw.NewReader(from)
	check(t, err)
	defer r.Close()
	check(t, r.Next(new(hw.Frame)))
	if !rescue.Stop() {
		t.Error("the reader waited for more than the line")
	}
}

func FuzzLog(f *testing.F) {
	for _, data := range logForms(f) {
		f.Add(data)
	}
	f.Add([]byte("banner\n" + logEntry("Feb 29 23:59:60 9", "TID=0x1f\x00\n[Dec")))
	f.Fuzz(checkAnyInput)
}
