package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/ibscript/ibscript/internal/testenv"
)

// runAmong runs ibscript in a new folder that holds files.
func runAmong(t *testing.T, files map[string][]byte, args ...string) (exit int, output string) {
	t.Helper()
	return runInFolder(t, folderWith(t, files), args...)
}

func folderWith(t *testing.T, files map[string][]byte) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		check(t, os.WriteFile(path, content, 0o666))
	}
	return dir
}

func runInFolder(t *testing.T, dir string, args ...string) (exit int, output string) {
	t.Helper()
	cmd, stderr := command(t, args...)
	cmd.Dir = dir
	stdout, err := cmd.Output()
	return exitCode(err), string(stdout) + stderr.String()
}

func zipOf(t *testing.T, name string, content []byte) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	member, err := archive.Create(name)
	check(t, err)
	_, err = member.Write(content)
	check(t, errors.Join(err, archive.Close()))
	return out.Bytes()
}

func tarOf(t *testing.T, contents ...[]byte) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, content := range contents {
		check(t, archive.WriteHeader(&tar.Header{Name: "member", Size: int64(len(content))}))
		_, err := archive.Write(content)
		check(t, err)
	}
	check(t, archive.Close())
	return out.Bytes()
}

func TestAFolderPassesOnlyIfAllItsCapturesWereRead(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	faulty, notes := read(t, faultyCapture), []byte("It failed on Monday.\n")
	packed := func(program string, content []byte) []byte {
		testenv.Program(t, program)
		cmd := exec.CommandContext(t.Context(), program, "-c")
		cmd.Stdin = bytes.NewReader(content)
		out, err := cmd.Output()
		check(t, err)
		return out
	}
	document := zipOf(t, "word/document.xml", notes)
	for exit, files := range []map[string][]byte{
		{
			"notes.txt": notes, "notes.txt.xz": packed("xz", notes), "x.pcap.json": []byte("{}\n"), "notes.docx": document,
			"notes.zip": document, "empty": nil, "x.png": []byte("\x89PNG\r\n\x1a\n"), ".hidden.pcap": faulty,
		},
		{
			"x.pcap.xz": packed("xz", faulty), "X.PCAP.BZ2": packed("bzip2", faulty), "x.lz4": packed("lz4", faulty),
			"x.pcap1": faulty, "x.cap": faulty, "deep/x": faulty, "x.txt": faulty,
		},
		{
			"x.zip": zipOf(t, "x", faulty), "bundle": zipOf(t, "x.pcap", nil), "damaged.ZIP": notes, "x.7z": notes,
			"x.tar": tarOf(t, faulty), "night": tarOf(t, faulty, document), "night.xz": packed("xz", tarOf(t, faulty)),
			"twice": packed("xz", packed("lz4", faulty)), "cut": faulty[:10], "x.pcap2": nil, "x.pcap.1.br": notes,
			"ibdiagnet2.debug.1.xz": nil, "sun": []byte("snoop\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x04"),
		},
	} {
		for name, content := range files {
			folder := map[string][]byte{name: content, "healthy.pcap": read(t, "testdata/healthy.pcap")}
			got, output := runAmong(t, folder, "verify", "-s", "checks/crc.star", ".")
			if got != exit || strings.Contains(output, filepath.FromSlash(name)+":") != (exit != 0) {
				t.Errorf("%s: exit code %d, want %d\n%s", name, got, exit, output)
			}
		}
	}
}

func TestLinksInAFolder(t *testing.T) {
	t.Parallel()
	for to, want := range map[string]struct {
		exit int
		says string
	}{
		"deep": {0, "PASS"}, ".": {0, "PASS"}, "..": {0, "PASS"},
		"../other": {1, "2 traces"}, "../other/x.pcap": {1, "2 traces"},
		"absent": {2, "leads nowhere"}, "link": {2, "link"},
	} {
		dir := folderWith(t, map[string][]byte{"runs/deep/x.pcap": read(t, "testdata/healthy.pcap"), "other/x.pcap": read(t, faultyCapture)})
		if err := os.Symlink(to, filepath.Join(dir, "runs", "link")); err != nil {
			t.Skip(err)
		}
		exit, output := runInFolder(t, dir, "verify", "-s", "checks/crc.star", "runs")
		if exit != want.exit || !strings.Contains(output, want.says) || exit == 0 && strings.Contains(output, "2 traces") {
			t.Errorf("a link to %s: exit code %d, want %d\n%s", to, exit, want.exit, output)
		}
	}
}

func inUTF16(order binary.AppendByteOrder, text string) (data []byte) {
	for _, unit := range utf16.Encode([]rune("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

func TestTextThatPowerShellSavedReadsAlike(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	texts := map[string]string{
		"main.star": "load(\"_lib.star\", \"WHEN\")\n\nrule(\"mine\", \"Größe\").never(WHEN)\n",
		"_lib.star": "WHEN = \"frame.number == MINE\"\n",
		"mine.dec":  "const MINE = 3\n",
		"log.cfg":   "main = warning\n",
	}
	saved := func(encode func(string) []byte) string {
		files := map[string][]byte{"in.pcap": read(t, faultyCapture)}
		for name, text := range texts {
			files[name] = encode(text)
		}
		return folderWith(t, files)
	}
	plain := func(text string) []byte { return []byte(text) }
	verify := []string{"verify", "--json", "-d", "mine.dec", "-s", "main.star", "--log-categories", "log.cfg", "in.pcap"}
	_, want := runInFolder(t, saved(plain), verify...)
	texts["base.json"] = want
	for name, encode := range map[string]func(string) []byte{
		"UTF-8":     func(text string) []byte { return []byte("\ufeff" + text) },
		"UTF-16 LE": func(text string) []byte { return inUTF16(binary.LittleEndian, text) },
		"UTF-16 BE": func(text string) []byte { return inUTF16(binary.BigEndian, text) },
	} {
		dir := saved(encode)
		if exit, got := runInFolder(t, dir, verify...); exit != 1 || got != want {
			t.Errorf("%s: exit code %d\n%s", name, exit, got)
		}
		for _, args := range [][]string{append([]string{"--baseline=base.json"}, verify...), {"lint"}, {"fmt"}} {
			if exit, output := runInFolder(t, dir, args...); exit != 0 {
				t.Errorf("%s: %s: exit code %d\n%s", name, args[0], exit, output)
			}
		}
		for _, file := range []string{"main.star", "mine.dec"} {
			if got := string(read(t, filepath.Join(dir, file))); got != texts[file] {
				t.Errorf("%s: fmt wrote %q", name, got)
			}
		}
	}
}

// Only the first 4 MB are read, and they would decode to less than the limit.
func TestALargeSourceInUTF16IsNotCutInSilence(t *testing.T) {
	t.Parallel()
	large := inUTF16(binary.LittleEndian, strings.Repeat(" ", 3<<20))
	for flag, name := range map[string]string{"-s": "large.star", "-d": "large.dec"} {
		exit, output := runAmong(t, map[string][]byte{name: large}, "rules", flag, name)
		if exit != 2 || !strings.Contains(output, "larger than") {
			t.Errorf("%s: exit code %d\n%.300s", name, exit, output)
		}
	}
}

func TestFmtSaysThatALayoutWouldPassTheSizeLimit(t *testing.T) {
	// Each file is within the limit of 4 MB until it gets its spaces.
	const rows = 4<<20/1000 - 1
	long := strings.Repeat("x", 997)
	for name, content := range map[string]string{
		"list.star": "x = [" + strings.Repeat(`"`+long+`",`, rows) + "]\n",
		"notes.dec": "header a {\n" + strings.Repeat("# "+long+"\n", rows) + "}\n",
	} {
		dir := folderWith(t, map[string][]byte{name: []byte(content)})
		exit, output := runInFolder(t, dir, "fmt", name)
		if exit != 2 || !strings.Contains(output, "it would pass the limit of 4 MB") {
			t.Errorf("%s: exit %d: %.200s", name, exit, output)
		}
		if string(read(t, filepath.Join(dir, name))) != content {
			t.Errorf("%s was changed", name)
		}
	}
}
