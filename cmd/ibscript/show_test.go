package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

// In this capture of saquery, frames 3 to 11 ask for the nine node records and carry them by RMPP.
const saQueries = "../../tools/internal/tracegen/management/saquery.pcap"

func shown(t *testing.T, stdin []byte, wantExit int, args ...string) []byte {
	t.Helper()
	cmd, stderr := command(t, append([]string{"show"}, args...)...)
	cmd.Stdin = bytes.NewReader(stdin)
	stdout, err := cmd.Output()
	if exitCode(err) != wantExit {
		t.Fatalf("%v: %v, want exit code %d\n%s", args, err, wantExit, stderr)
	}
	return stdout
}

func TestShowTransaction(t *testing.T) {
	const table = "txn.first_frame == 3"
	if line := string(shown(t, nil, 0, "-Y", table, saQueries)); !strings.Contains(line, "->  9 x node_record  answered in") {
		t.Errorf("the summary is %q", line)
	}
	tree := string(shown(t, nil, 0, "-V", "-x", "--level", "txn", "-Y", table, saQueries))
	for text, want := range map[string]int{"\nrequest\n": 2, "\nresponse\n": 2, "\n    node_record[": 9, "reassembled\n0000 ": 1} {
		if got := strings.Count(tree, text); got != want {
			t.Errorf("%q appears %d times, want %d, in\n%s", text, got, want, tree)
		}
	}
	type side struct {
		MAD     struct{ Method int }
		Records []struct{ LID int } `json:"node_record"`
	}
	var document struct {
		Events []struct{ Request, Response side }
	}
	check(t, json.Unmarshal(shown(t, nil, 0, "--json", "-Y", table, saQueries), &document))
	if e := document.Events[0]; e.Request.MAD.Method != 0x12 || e.Response.MAD.Method != 0x92 || len(e.Response.Records) != 9 {
		t.Errorf("the event is %+v", e)
	}
}

func TestADirectedTransactionShowsItsAnswer(t *testing.T) {
	const queries = "../../tools/internal/tracegen/management/smpquery.pcap"
	lines := string(shown(t, nil, 0, "-Y", "txn && smp_route && response.node_info", queries))
	for line := range strings.Lines(lines) {
		if _, answer, _ := strings.Cut(line, "->"); !strings.Contains(answer, " 0x0002c9") || strings.Contains(answer, "path") {
			t.Errorf("the node's GUID is not the answer in %q", line)
		}
	}
	if lines == "" {
		t.Error("no transaction matched")
	}
}

func TestTextFromTheWireSteersNothing(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	dir := t.TempDir()
	capture, script := filepath.Join(dir, "names.pcapng"), filepath.Join(dir, "names.star")
	check(t, os.WriteFile(script, []byte(`r = rule("a.b", "c")
on("node_description", lambda p: (print(p.node_description.description), r.report(p.node_description.description)))`), 0o600))
	repl, stderr := command(t, "repl")
	repl.Stdin = strings.NewReader(`trace([packet(lrh = {}, mad = {"method": "GET_RESP"},
    node_description = {"description": "=\x1b[2J\r\u009b\u202e"})]).save(` + strconv.Quote(capture) + ")\n")
	if err := repl.Run(); err != nil {
		t.Fatalf("%v: %s", err, stderr)
	}
	const field = "node_description.description"
	for _, args := range [][]string{
		{"show"}, {"show", "-VV", "-x"}, {"show", "--level", "txn"}, {"show", "--json"}, {"show", "-e", field}, {"show", "--csv", "-e", field},
		{"verify", "-s", script}, {"verify", "--json", "-s", script},
	} {
		cmd, stderr := command(t, append(args, capture)...)
		stdout, _ := cmd.Output() // verify fails
		if text := string(stdout) + stderr.String(); !strings.Contains(text, "[2J") || strings.ContainsAny(text, "\x1b\r\u009b\u202e") ||
			slices.Contains(args, "--csv") && !strings.Contains(text, "\n'=") {
			t.Errorf("%v prints %q", args, text)
		}
	}
}

func TestShowExportsTheFramesOfTransactions(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	tshark := testenv.Program(t, "tshark")
	frames := func(path, filter, number string) string {
		out, err := exec.CommandContext(t.Context(), tshark, "-r", path, "-Y", filter, "-T", "fields",
			"-e", number, "-e", "frame.time_epoch", "-e", "infiniband.invariant.crc").Output()
		check(t, err)
		return string(out)
	}
	want := frames(saQueries, "infiniband.mad.transactionid == 0x000100004cc1a267", "frame.number")
	for _, source := range []string{saQueries, "-"} {
		path := filepath.Join(t.TempDir(), "table.pcapng")
		shown(t, read(t, saQueries), 0, "--level", "transaction", "-Y", "mad.tid == 0x000100004cc1a267", "-w", path, source)
		if got := frames(path, "frame", "frame.packet_id"); got != want || want == "" {
			t.Errorf("from %s, tshark reads\n%swant\n%s", source, got, want)
		}
	}
}

func TestWiresharksTimesAreTsharks(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	tshark := testenv.Program(t, "tshark")
	fields := []string{"-e", "frame.number", "-e", "frame.time_delta", "-e", "frame.time_relative", "-e", "frame.time_epoch"}
	for _, filter := range []string{
		"frame.time_delta >= 0", "frame.time_delta > 0.0005", "frame.time_delta <= 0.001", "frame.time_relative < 1",
		"frame.time_delta in {0.00001..0.002, 5}", "frame.time_epoch > 1000000000.5", "frame.time_delta > -0.5",
	} {
		args := append([]string{"-Y", filter}, fields...)
		want, err := exec.CommandContext(t.Context(), tshark, append([]string{"-r", saQueries, "-T", "fields"}, args...)...).Output()
		check(t, err)
		cmd, _ := command(t, slices.Concat([]string{"show"}, args, []string{saQueries})...)
		got, err := cmd.Output()
		check(t, err)
		if string(got) != string(want) || len(want) == 0 {
			t.Errorf("%s shows\n%swant\n%s", filter, got, want)
		}
	}
}

func TestShowJSONIsValidWhereverTheTraceBreaks(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	capture := read(t, saQueries)
	for _, length := range []int{30, 1500, len(capture) - 1} {
		for _, args := range [][]string{{}, {"--level", "txn"}, {"-e", "mad.tid"}} {
			var document struct {
				Events   []json.RawMessage
				Matched  int
				Complete bool
				Offset   int
			}
			check(t, json.Unmarshal(shown(t, capture[:length], 3, slices.Concat(args, []string{"--json", "-"})...), &document))
			if document.Complete || document.Offset == 0 || len(document.Events) != document.Matched {
				t.Errorf("%v, cut at %d: %+v", args, length, document)
			}
		}
	}
}
