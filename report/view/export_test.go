package view

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

// exported saves an export, and returns its path.
func (s served) exported(params ...string) string {
	s.t.Helper()
	answer := s.request(http.MethodGet, "export", params...)
	if answer.Code != http.StatusOK {
		s.t.Fatalf("%q: %s", params, answer.Body)
	}
	return fileOf(s.t, "export.pcapng", answer.Body.Bytes())
}

func TestExportsAgreeWithTshark(t *testing.T) {
	list := func(path, filter string, fields ...string) string {
		args := []string{"-r", path, "-Y", filter, "-o", "frame.generate_md5_hash:TRUE", "-T", "fields"}
		for _, field := range fields {
			args = append(args, "-e", field)
		}
		return string(must(exec.Command(testenv.Program(t, "tshark"), args...).Output()))
	}
	capture := testenv.Captures(t, "lab/roce/loss-busy.pcap")
	s := serve(t, Options{Path: capture, StateDir: t.TempDir()})
	s.mark(31, "first NAK, é")
	s.mark(32, "not exported")
	got := list(s.exported("filter", "bth.opcode == RC_ACKNOWLEDGE"), "frame", "frame.packet_id", "frame.time_epoch", "frame.md5_hash", "frame.comment")
	want := ""
	for line := range strings.Lines(list(capture, "infiniband.bth.opcode == 17", "frame.number", "frame.time_epoch", "frame.md5_hash")) {
		want += strings.TrimSuffix(line, "\n") + "\t"
		if strings.HasPrefix(line, "31\t") {
			want += "mark: first NAK, é"
		}
		want += "\n"
	}
	if got != want || !strings.Contains(got, "first NAK") {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAnExportHasTheChosenFrames(t *testing.T) {
	s := serve(t, Options{Path: lossCapture, StateDir: t.TempDir()})
	message := s.rows("level", "message")[1]
	for _, c := range []struct {
		params []string
		want   []int
	}{
		{[]string{"frame", "7"}, []int{7}},
		{[]string{"first", "9", "last", "6"}, []int{6, 7, 8, 9}},
		{[]string{"first", "5", "last", "11", "filter", "frame.number % 5 == 0"}, []int{5, 10}},
		{[]string{"hide", "frame.number > 2"}, []int{1, 2}},
		{[]string{"level", "message", "event", "1", "frame", fmt.Sprint(message.Frame)}, message.Frames},
		{[]string{"level", "message", "first", fmt.Sprint(message.Frame), "last", fmt.Sprint(message.Frame)}, message.Frames},
	} {
		again := serve(t, Options{Path: s.exported(c.params...)})
		c.want = slices.Sorted(slices.Values(c.want))
		var got []int
		for number := range ask[status](again, "status").Frames {
			now, _ := again.shown.get()
			read, _ := now.session.reading.get()
			got = append(got, int(must(read.trace.Frame(number+1)).ID))
		}
		if summary := ask[exportSummary](s, "export-summary", c.params...); !slices.Equal(got, c.want) || summary.Frames != len(got) {
			t.Errorf("%q gave the frames %v and %+v, want %v", c.params, got, summary, c.want)
		}
	}
	if answer := s.request(http.MethodGet, "export", "filter", "frame.number > 18"); answer.Code != http.StatusBadRequest {
		t.Errorf("an export of nothing gave %d", answer.Code)
	}
}

func TestAnExportsMarkersAreNotDoubled(t *testing.T) {
	state := t.TempDir()
	s := serve(t, Options{Path: lossCapture, StateDir: state})
	s.mark(4, "")
	s.mark(10, "NAK")
	whole := serve(t, Options{Path: s.exported(), StateDir: state})
	whole.hasMarkers("4 marker |10 marker NAK")
	serve(t, Options{Path: whole.exported(), StateDir: t.TempDir()}).hasMarkers("4 comment marker|10 comment NAK")
}

// Frames that an export leaves out must not look lost.
func TestAnExportSaysThatItWasFiltered(t *testing.T) {
	s := serve(t, Options{Path: lossCapture, StateDir: t.TempDir()})
	for filter, filtered := range map[string]bool{"": false, "frame.number != 3": true} {
		notes := ask[struct{ Notes []string }](serve(t, Options{Path: s.exported("filter", filter)}), "verdict").Notes
		if strings.Contains(fmt.Sprint(notes), "was filtered") != filtered {
			t.Errorf("the export of %q has the notes %q", filter, notes)
		}
	}
}
