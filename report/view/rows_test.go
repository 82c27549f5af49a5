package view

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/testenv"
)

func spellRow(r row) string {
	var groups []string
	for _, g := range r.Groups {
		var cells []string
		for _, c := range g.Cells {
			cells = append(cells, c.Label+"="+c.Text)
		}
		groups = append(groups, fmt.Sprintf("%s%s[%s]", g.Label, map[string]string{"red": "!"}[g.Color], strings.Join(cells, " ")))
	}
	return strings.Join(groups, " ")
}

func TestRowsFollowTheDisplayRules(t *testing.T) {
	s := serve(t, Options{Path: lossCapture})
	for _, c := range []struct {
		params []string
		want   string
	}{
		{[]string{"frame", "4"}, "ip[src=10.7.0.1 dst=10.7.0.2] bth[opcode=RC_RDMA_WRITE_MIDDLE QP=0x000048 PSN=8120956] payload[length=1024 bytes] conn[id=1]"},
		{[]string{"frame", "10"}, "aeth![NAK=PSN_SEQUENCE_ERROR MSN=1 kind=NAK (3)]"},
		{[]string{"frame", "4", "formats", "bth.psn:hex bth.dest_qp:dec"}, "QP=72 PSN=0x7bea7c]"},
		{[]string{"frame", "4", "open", "udp"}, "dst_port=4791 length=1048 checksum=0x0000] bth["},
		{[]string{"frame", "3", "level", "message"}, "msg[op=WRITE length=7825 bytes] ip["},
	} {
		if got := spellRow(s.rows(c.params...)[0]); !strings.Contains(got, c.want) {
			t.Errorf("%q gives %s\nwant %s", c.params, got, c.want)
		}
	}
	if found := s.rows("frame", "6")[0].Findings; len(found) != 1 || found[0].Rule != "rc.psn-gap" {
		t.Errorf("frame 6 has the findings %v", found)
	}
}

func TestOnlyWhatIsWrongIsRed(t *testing.T) {
	for name, want := range map[string]int{"rc-ops-ipv6.pcap": 0, "corrupt-icrc.pcap": 1} {
		red := 0
		for _, r := range serve(t, Options{Path: testenv.Captures(t, "lab/roce", name)}).rows("filter", "!(aeth.kind == NAK)") {
			red += strings.Count(spellRow(r), "![")
		}
		if red != want {
			t.Errorf("%s has %d red headers, want %d", name, red, want)
		}
	}
}

func TestRowsAgreeWithTshark(t *testing.T) {
	path := testenv.Captures(t, "lab/roce/rc-multi-qp.pcap")
	tshark := func(filter string) string {
		return string(must(exec.Command(testenv.Program(t, "tshark"), "-r", path, "-Y", filter, "-T", "fields",
			"-e", "frame.number", "-e", "frame.time_relative", "-e", "infiniband.bth.psn", "-e", "ip.src").Output()))
	}
	s := serve(t, Options{Path: path})
	var got strings.Builder
	for _, r := range s.rows("filter", "frame.number > 20 # a comment", "hide", "bth.opcode == RC_ACKNOWLEDGE\nno.such == 1\nmsg.op == SEND", "columns", "bth.psn") {
		fmt.Fprintf(&got, "%d\t%s\t%s\t%s\n", r.Frame, r.Seconds, r.Columns[0].Text, map[bool]string{false: "10.7.0.1", true: "10.7.0.2"}[r.Back])
	}
	if want := tshark("frame.number > 20 && infiniband.bth.opcode != 17"); got.String() != want || want == "" {
		t.Errorf("got\n%.400s\nwant\n%.400s", &got, want)
	}
}

func TestHidingKeepsWhatTheCaptureCannotTell(t *testing.T) {
	s := serve(t, Options{Path: lossCapture})
	if unknown := s.frames("filter", "conn && !known(conn.mtu)"); len(unknown) == 0 {
		t.Fatal("the capture has no frame of an unknown MTU")
	} else if left := s.frames("hide", "conn.mtu == 1024"); !slices.Equal(left, unknown) {
		t.Errorf("the frames %v are left, want %v", left, unknown)
	}
}

func TestFindGoToAndMembers(t *testing.T) {
	s := serve(t, Options{Path: lossCapture})
	for _, c := range []struct {
		name   string
		params []string
		want   int
	}{
		{"find", []string{"find", "aeth", "event", "1"}, 2},
		{"find", []string{"find", "aeth", "event", "2"}, 10},
		{"find", []string{"find", "aeth", "event", "8", "back", "1"}, 2},
		{"find", []string{"find", "aeth || reth", "filter", "frame.number > 3"}, 10},
		{"find", []string{"find", "reth", "event", "3"}, 0},
		{"place", []string{"to", " 12 "}, 12},
		{"place", []string{"to", "141.168ms"}, 4},
		{"place", []string{"to", "141.169MS"}, 5},
	} {
		if got := ask[place](s, c.name, c.params...).Frame; got != c.want {
			t.Errorf("%s %q gives frame %d, want %d", c.name, c.params, got, c.want)
		}
	}
	members := ask[rowsAnswer](s, "members", "level", "message", "event", "0")
	if len(members.Rows) != 2 || members.Rows[0].Frame != 1 || members.Rows[1].Frame != 2 {
		t.Errorf("the first message is made of %+v", members.Rows)
	}
}

func TestAStoppedSearchStartsAnewOnceItIsForgotten(t *testing.T) {
	s := serve(t, Options{Path: lossCapture})
	for i := range 2 * keptSearches {
		filter := "frame.number > " + strconv.Itoa(i)
		s.request(http.MethodPost, "stop", "filter", filter)
		if !ask[rowsAnswer](s, "rows", "filter", filter).Done {
			t.Error("a search goes on after it was stopped")
		}
		s.request(http.MethodPost, "forget", "filter", filter)
		s.request(http.MethodGet, "rows", "filter", filter+" && bth")
		if got := len(s.frames("filter", filter)); got != 18-i {
			t.Errorf("%s has %d rows", filter, got)
		}
	}
}

// A field's menu offers a condition. It must hold for the event that it was made from.
func TestEveryMenuConditionMatchesItsEvent(t *testing.T) {
	for _, name := range []string{"roce/rc-ops-cm.pcap", "roce/srp-check-condition.pcap", "roce/rc-ops-ipv6.pcap", "mad/small-saquery.pcap", "mad/small-smpquery.pcap"} {
		s := serve(t, Options{Path: testenv.Captures(t, "lab", name)})
		current, _ := s.shown.get()
		now, _ := current.session.reading.get()
		program, tried := handle.Of(now.trace.Program()), map[string]bool{}
		for _, level := range now.trace.Levels() {
			for event, err := range now.trace.Range(level, 0, now.trace.Count(level)) {
				p := handle.Of(must(event, err))
				for _, field := range detailFieldsOf(program.TreeView(false).Lines(p), program.Levels()[0], nil) {
					text := field.Side + field.Name + " == " + field.Value
					if field.Value == "" || tried[level+field.Side+field.Name] {
						continue
					}
					tried[level+field.Side+field.Name] = true
					condition, err := program.Typed(text).Condition(dec.Plain("menu", text))
					if err != nil || condition.Matcher().Eval(p) != dec.True {
						t.Errorf("%s, the %s at frame %d: %s does not hold: %v", name, level, p.Frame.Number, text, err)
					}
				}
			}
		}
		if len(tried) < 100 {
			t.Errorf("%s has only %d fields", name, len(tried))
		}
	}
}

func TestCompletionAndChecking(t *testing.T) {
	s := serve(t, Options{Path: lossCapture})
	for text, want := range map[string]string{
		"bt":                             "bth",
		"aeth && bth.ps":                 "bth.psn",
		"dest_q":                         "bth.dest_qp",
		"aeth.kind == ":                  "ACK",
		"aeth.kind != rn":                "RNR_NAK",
		"aeth.kind in {ACK, N":           "NAK",
		"bth.opcode not in {rc_send_fir": "RC_SEND_FIRST",
		"bth.psn == 12":                  "",
	} {
		offers := append(ask[completion](s, "complete", "text", text).Offers, offer{})
		if offers[0].Name != want {
			t.Errorf("%q is completed by %v, want %q", text, offers, want)
		}
	}
	if got := ask[checkAnswer](s, "check", "text", `frame.comment == "é😀" && bth.pns == 1`); got.Start != 30 || got.End != 33 || !strings.Contains(got.Problem, `"psn"`) {
		t.Errorf("a mistake gives %+v", got)
	}
	if got := ask[checkAnswer](s, "check", "text", "msg.length > 0 && bth"); got != (checkAnswer{Level: "message"}) {
		t.Errorf("a condition on messages gives %+v", got)
	}
}
