package main

import (
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
)

// everydayFrames writes what a port sees beside RDMA: both IPs, TCP, stacked tags, tunnels, pauses and a cut frame.
func everydayFrames(t *testing.T) string {
	const (
		ab, ba, pausing = "02000000000b 02000000000a", "02000000000a 02000000000b", "0180c2000001 02000000000c 8808"
		hello           = "68656c6c6f21"
	)
	size := func(text string) int { return len(strings.ReplaceAll(text, " ", "")) / 2 }
	v4 := func(tos, protocol, src, dst int, data string) string {
		return fmt.Sprintf("45%02x %04x 0001 4000 40%02x 0000 0a0000%02x 0a0000%02x", tos, 20+size(data), protocol, src, dst) + data
	}
	v6 := func(class, protocol, src, dst int, data string) string {
		return fmt.Sprintf("6%02x00000 %04x %02x40 20010db8%024x 20010db8%024x", class, size(data), protocol, src, dst) + data
	}
	udp := func(src, dst int, data string) string {
		return fmt.Sprintf("%04x %04x %04x 0000", src, dst, 8+size(data)) + data
	}
	tcp := func(src, dst int, rest string) string {
		return fmt.Sprintf("%04x %04x 00000064 000000c8", src, dst) + rest
	}
	ack := udp(50000, 4791, "1100ffff 00000012 00000007 1f000001 00000000")
	frames := []string{
		ab + "0800" + v4(0x6a, 17, 1, 2, ack),
		ba + "8100 6005 0800" + v4(0x6b, 17, 2, 1, udp(40000, 40001, hello)),
		ab + "88a8 00c8 8100 0064 8100 6005 0800" + v4(0, 17, 3, 2, ack),
		ab + "86dd" + v6(0x6b, 17, 1, 2, ack),
		ab + "0800" + v4(0, 6, 1, 2, tcp(41000, 18515, "6002 ffff 0000 0000 020405b4")),
		ba + "86dd" + v6(0, 6, 2, 3, tcp(18515, 41000, "5018 ffff 0000 0000"+hello)),
		"02000000000d 02000000000e 0800" + v4(0x20, 17, 8, 9, udp(40002, 4789, "08000000 00002a00"+ab+"0800"+v4(0x6a, 17, 1, 2, ack))),
		ab + "86dd" + v6(0x20, 4, 8, 9, v4(0x6b, 17, 4, 2, ack)),
		ab + "0800" + v4(0, 41, 8, 9, v6(0x6a, 17, 1, 3, ack)),
		pausing + "0001 0200" + strings.Repeat("00", 42),
		pausing + "0101 0088 0000 0000 0000 ffff 0000 0000 0000 0010" + strings.Repeat("00", 26),
		ab + "0800" + v4(0, 17, 5, 6, udp(40003, 40004, strings.Repeat("11", 100)+hello)),
	}
	path := filepath.Join(t.TempDir(), "everyday.pcapng")
	file, err := os.Create(path)
	check(t, err)
	defer file.Close()
	w := hw.NewWriter(file, hw.WriterOptions{})
	for i, text := range frames {
		data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
		check(t, err)
		// From 2026-01-01 00:00:00 UTC, ever further apart.
		f := hw.Frame{Time: 1767225600e9 + int64(i*i)*1_000_001, Data: data[:min(len(data), 128)], Length: len(data), LinkType: 1, Channel: i % 2}
		check(t, w.Write(&f))
	}
	check(t, w.Flush())
	return path
}

// both gives tshark and show the same arguments, in a zone that is not UTC.
func both(t *testing.T, args ...string) (ours, theirs string) {
	t.Helper()
	show, stderr := command(t, append([]string{"show"}, args...)...)
	var outputs []string
	for _, cmd := range []*exec.Cmd{show, exec.CommandContext(t.Context(), testenv.Program(t, "tshark"), args...)} {
		cmd.Env = append(os.Environ(), "TZ=Asia/Kolkata")
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%v: %v\n%s", cmd.Args, err, stderr)
		}
		outputs = append(outputs, string(out))
	}
	return outputs[0], outputs[1]
}

func TestEverydayFiltersGiveTsharksAnswer(t *testing.T) {
	t.Parallel()
	path := everydayFrames(t)
	for _, filter := range []string{
		"ip.addr == 10.0.0.8", "ip.addr != 10.0.0.1", "ip.addr == 10.0.0.4/30", "ipv6.addr == 2001:db8::3", "ipv6.addr != 2001:db8::1", "ipv6",
		"eth.addr == 02:00:00:00:00:0e", "udp.port == 4789 || udp.port in {40000..40001}", "!(udp.port == 4791)",
		"tcp", "tcp.port == 18515 && tcp.flags.syn == 1", "vlan.id == 100", "vlan.id != 100", "vlan.id != 200",
		"ip.dsfield.dscp == 26", "ip.dsfield.ecn == 3 || ip.dsfield == 0x20",
		"macc.opcode == 0x0101 && macc.cbfc.enbv.c3 == 1 && macc.cbfc.pause_time.c7 == 16", "macc && macc.pause_time > 0",
		`!(frame contains "hello")`, "frame contains 88:a8 || frame[12:2] == 86:dd", "frame.interface_id == 1",
		"frame.time_delta > 0.01 && frame.time_relative < 0.1 && frame.time_epoch >= 1767225600.04", `frame.time >= "2026-01-01 05:30:00.02"`,
	} {
		t.Run(filter, func(t *testing.T) {
			t.Parallel()
			ours, theirs := both(t, "-n", "-r", path, "-Y", filter, "-T", "fields", "-e", "frame.number")
			if matches := strings.Count(theirs, "\n"); ours != theirs || matches == 0 || matches == 12 {
				t.Errorf("we show frames %v, and tshark %v", strings.Fields(ours), strings.Fields(theirs))
			}
		})
	}
}

func TestColumnsAreTsharks(t *testing.T) {
	t.Parallel()
	var fields []string
	for name := range strings.FieldsSeq(`frame.interface_id eth.addr vlan.id ip.addr ipv6.addr ip.dsfield.dscp ip.dsfield.ecn udp.port
		tcp.port tcp.len tcp.seq_raw macc.pause_time macc.cbfc.enbv.c7 macc.cbfc.pause_time.c3 frame.time_epoch`) {
		fields = append(fields, "-e", name)
	}
	everyday := everydayFrames(t)
	for _, args := range [][]string{
		{"-r", everyday, "-E", "header=y", "-E", "separator=,", "-E", "quote=d", "-E", "aggregator=/s", "-E", "bom=y"},
		{"-r", everyday, "-E", "occurrence=f"},
		{"-r", everyday, "-E", "occurrence=l", "-E", "separator=;"},
		{"-r", testenv.Captures(t, "public", "rocev2_hw_send_bw.pcap"), "-Y", "tcp || frame.number < 50"},
	} {
		if ours, theirs := both(t, slices.Concat(args, []string{"-T", "fields"}, fields)...); ours != theirs {
			t.Errorf("%v: we show\n%sand tshark\n%s", args, ours, theirs)
		}
	}
}

func TestTimeFormatsAreTsharks(t *testing.T) {
	t.Parallel()
	path := everydayFrames(t)
	for format, words := range map[string]int{"ad": 3, "u": 2, "e": 2, "d": 2, "dd": 2} {
		ours, theirs := both(t, "-r", path, "-t", format, "-Y", "frame.number in {3, 10}")
		last := func(lines string) []string { return strings.Fields(strings.Split(lines, "\n")[1])[:words] }
		if !slices.Equal(last(ours), last(theirs)) {
			t.Errorf("-t %s: we show %v, and tshark %v", format, last(ours), last(theirs))
		}
	}
}

func TestFramesAreChosenByTheClockAndAroundAMatch(t *testing.T) {
	t.Parallel()
	path := everydayFrames(t)
	for args, want := range map[string]string{
		"--from 2026-01-01T00:00:00.009000009Z --to @1767225600.025000025": "4 5 6",
		"-t u --from 23:59:59 --to 00:00:00.002":                           "1 2",
		"--from 05:30:00.1+05:30 --relative-to 3":                          "11 12",
		"-C 1 -Y tcp||pause":                                               "4 5 6 7 9 10 11",
		"-C 2 --frames 1,9":                                                "1 2 3 7 8 9 10 11",
		"-C 1 -Y udp.port==4789||vlan --limit 2":                           "1 2 3 4",
		"-C 3 -Y tcp -c 7":                                                 "2 3 4 5 6 7",
	} {
		words := append(strings.Fields(args), "-e", "frame.number", path)
		if got := strings.Fields(string(shown(t, nil, 0, words...))); strings.Join(got, " ") != want {
			t.Errorf("%s shows %v, want %s", args, got, want)
		}
	}
	export := shown(t, nil, 0, "-C", "1", "-Y", "pause", "-w", "-", path)
	if got := string(shown(t, export, 0, "-e", "frame.original", "-")); got != "9\n10\n11\n" {
		t.Errorf("the export has frames %q", got)
	}
}

func duckDB(t *testing.T, query string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "duckdb"), "-init", os.DevNull, "-list", "-noheader", "-c", query).Output()
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return strings.TrimSpace(string(out))
}

func TestTablesLoadIntoDuckDB(t *testing.T) {
	testenv.Program(t, "duckdb")
	t.Parallel()
	everyday, dir := everydayFrames(t), t.TempDir()
	lines, table := filepath.Join(dir, "t.jsonl"), filepath.Join(dir, "t.parquet")
	for _, c := range []struct {
		args, query, want string
		only              string
	}{
		{args: "-Y frame.number==1 -e bth.psn -e bth.opcode -e frame.truncated -e frame.time_relative -e ip.src -e udp.port -e frame.delta",
			query: "select typeof(columns(*)), * from T",
			want:  "BIGINT|VARCHAR|BOOLEAN|DOUBLE|VARCHAR|BIGINT[]|BIGINT|7|RC_ACKNOWLEDGE|false|0.0|10.0.0.1|[50000, 4791]|0"},
		{args: "-e pfc.quanta -e vlan.id -e ip.ecn",
			query: `select sum(list_sum("pfc.quanta")), list("vlan.id") filter ("vlan.id" > 0), count_if("ip.ecn" = 'CE'), count(*) from T`,
			want:  "65551|[5, 5]|3|12"},
		{args: "-Y frame.number<3", query: "select bth.opcode, ip.ecn from T", want: "RC_ACKNOWLEDGE|ECT0\nNULL|CE", only: lines},
		{args: "-Y frame.number==4", query: `select "frame.epoch", "aeth.kind", "ip.dst" from T`,
			want: "2026-01-01 00:00:00.009000009|ACK|2001:db8::2", only: table},
		{args: "-Y tcp.len>0 -e tcp.data", query: "select typeof(columns(*)), * from T", want: "BLOB|hello!", only: table},
		{args: "-Y false -e bth.psn", query: `select count("bth.psn") from T`, want: "0", only: table},
	} {
		args := append(strings.Fields(c.args), everyday)
		check(t, os.WriteFile(lines, shown(t, nil, 0, append(args, "--jsonl")...), 0o600))
		shown(t, nil, 0, append(args, "--force", "--parquet", table)...)
		for _, path := range []string{lines, table} {
			if c.only != "" && c.only != path {
				continue
			}
			if got := duckDB(t, strings.Replace(c.query, "from T", "from '"+path+"'", 1)); got != c.want {
				t.Errorf("%s in %s gives %s, want %s", c.args, filepath.Base(path), got, c.want)
			}
		}
	}
	shown(t, nil, 0, "-Y", "txn.first_frame == 3", "-e", "response.node_record.lid", "--force", "--parquet", table, saQueries)
	if got := duckDB(t, `select len("response.node_record.lid") from '`+table+"'"); got != "9" {
		t.Errorf("the table has %s records, want 9", got)
	}
}
