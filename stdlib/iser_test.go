package stdlib_test

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

func TestFaultsPutIntoISERCaptures(t *testing.T) {
	testenv.Long(t)
	dir := t.TempDir()
	for _, path := range testenv.Glob(t, "lab/storage/iser-*.pcap") {
		must(0, os.WriteFile(filepath.Join(dir, filepath.Base(path)), must(os.ReadFile(path)), 0o600))
	}
	must(0, os.WriteFile(filepath.Join(dir, "faults_test.star"), must(os.ReadFile("testdata/iser_faults.star")), 0o600))
	tests := must(engine().ListTests(t.Context(), runtime.TestOptions{}, dir))
	for _, r := range engine().RunTests(t.Context(), runtime.TestOptions{}, tests).Tests {
		if r.Status != runtime.TestPassed {
			t.Errorf("%s: %s\n%s%s\nexpected: %s\nactual:   %s", r.Name, r.Status, r.Backtrace, r.Message, r.Expected, r.Actual)
		}
	}
}

// iserFields gives our expression for each of tshark's fields.
var iserFields = [][2]string{
	{"iser.flags.rsv", "iser.read_valid"}, {"iser.flags.wsv", "iser.write_valid"},
	{"iser.write_stag", "iser.write_key"}, {"iser.write_base_offset", "iser.write_va"},
	{"iser.read_stag", "iser.read_key"}, {"iser.read_base_offset", "iser.read_va"},
	{"iscsi.opcode", "iscsi.opcode"}, {"iscsi.I", "iscsi.immediate"}, {"iscsi.datasegmentlength", "iscsi.data_length"},
	{"iscsi.initiatortasktag", "iscsi.tag"}, {"iscsi.targettransfertag", "iscsi.transfer_tag"},
	{"iscsi.cmdsn", "iscsi.cmd_sn"}, {"iscsi.expstatsn", "iscsi.exp_stat_sn"},
	{"iscsi.statsn", "iscsi.stat_sn"}, {"iscsi.expcmdsn", "iscsi.exp_cmd_sn"}, {"iscsi.maxcmdsn", "iscsi.max_cmd_sn"},
	{"iscsi.scsicommand.F", "iscsi.final"}, {"iscsi.scsicommand.R", "iscsi.read"}, {"iscsi.scsicommand.W", "iscsi.write"},
	{"iscsi.scsicommand.attr", "iscsi.task_attribute"}, {"iscsi.scsicommand.expecteddatatransferlength", "iscsi.expected_length"},
	{"iscsi.scsiresponse.o", "iscsi.read_overflow"}, {"iscsi.scsiresponse.u", "iscsi.read_underflow"},
	{"iscsi.scsiresponse.O", "iscsi.overflow"}, {"iscsi.scsiresponse.U", "iscsi.underflow"},
	{"iscsi.scsiresponse.response", "iscsi.service_response"}, {"iscsi.scsiresponse.status", "iscsi.status"},
	{"iscsi.scsiresponse.residualcount", "iscsi.residual"}, {"iscsi.scsiresponse.bidireadresidualcount", "iscsi.read_residual"},
	{"iscsi.scsiresponse.senselength", "iscsi.sense_length"}, {"iscsi.expdatasn", "iscsi.exp_data_sn"},
	{"iscsi.scsidata.A", "iscsi.acknowledge"}, {"iscsi.scsidata.S", "iscsi.has_status"}, {"iscsi.scsidata.readresidualcount", "iscsi.residual"},
	{"iscsi.datasn", "iscsi.data_sn"}, {"iscsi.r2tsn", "iscsi.data_sn"}, {"iscsi.bufferOffset", "iscsi.offset"},
	{"iscsi.desireddatalength", "iscsi.desired_length"},
	{"iscsi.login.T", "iscsi.final"}, {"iscsi.login.C", "iscsi.continues"},
	{"iscsi.login.csg", "iscsi.stage"}, {"iscsi.login.nsg", "iscsi.next_stage"}, {"iscsi.login.status", "iscsi.login_status"},
	{"iscsi.versionmax", "iscsi.max_version"}, {"iscsi.versionmin", "iscsi.version"}, {"iscsi.versionactive", "iscsi.version"},
	{"iscsi.tsih", "iscsi.tsih"}, {"iscsi.cid", "iscsi.connection_id"},
	{"iscsi.taskmanfun.function", "iscsi.function"}, {"iscsi.taskmanfun.referencedtasktag", "iscsi.task_tag"},
	{"iscsi.refcmdsn", "iscsi.task_cmd_sn"}, {"iscsi.taskmanfun.response", "iscsi.task_response"},
	{"iscsi.logout.reason", "iscsi.logout_reason"}, {"iscsi.logout.response", "iscsi.logout_response"},
	{"iscsi.time2wait", "iscsi.time_to_wait"}, {"iscsi.time2retain", "iscsi.time_to_retain"},
}

// withRandomPDUs continues the start of a capture with PDUs of the kinds, and with the flags and reserved bytes, that tshark decodes.
func withRandomPDUs(frames []hw.Frame) []hw.Frame {
	const firstCommand, firstResponse = 8, 11
	random := rand.New(rand.NewPCG(3260, 1))
	made := frames[:firstResponse:firstResponse]
	templates, sent := []hw.Frame{frames[firstCommand-1], frames[firstResponse-1]}, []uint64{0, 0}
	for _, start := range []uint32{
		0x00800000, 0x01c20000, 0x42850000, 0x43440000, 0x04400000, 0x05800000, 0x46810000,
		0x20800000, 0x21920108, 0x218c0028, 0x22800500, 0x23810000, 0x24800000, 0x25830002, 0x25400000, 0x26800200, 0x31800000,
	} {
		message := binary.BigEndian.AppendUint32(append([]byte{0x10}, make([]byte, 27)...), start)
		message = append(message, make([]byte, 12)...)
		for range 32 {
			message = append(message, byte(random.Uint32()))
		}
		if start>>24 == 0x22 {
			clear(message[48:52])
			clear(message[64:])
		}
		side := start >> 29 & 1
		sent[side]++
		psn := must(strconv.ParseUint(newFields(program(), "bth.psn").of(templates[side])[0], 10, 64))
		edited := must(program().Edit(dec.Built{Data: templates[side].Data, LinkType: uint32(hw.LinkEthernet)}, []dec.Setting{
			{Path: "payload.data", Kind: dec.SetBytes, Bytes: message}, {Path: "bth.psn", Kind: dec.SetNumber, Number: psn + sent[side]},
		}, true))
		made = append(made, hw.Frame{Data: edited.Data, Length: len(edited.Data), LinkType: hw.LinkEthernet, Time: made[len(made)-1].Time})
	}
	return made
}

func TestISERAgreesWithTshark(t *testing.T) {
	plain := read(t, testenv.Captures(t, "lab/storage/iser-io.pcap"))
	compared := map[string]int{}
	for _, frames := range [][]hw.Frame{plain, read(t, testenv.Captures(t, "lab/storage/iser-check-condition.pcap")), withRandomPDUs(plain)} {
		rows := tsharkISER(t, frames)
		value := func(text string, p *dec.Packet) string {
			return must(handle.Of(engine().Program()).Expr(dec.Plain("field", text))).RawFormatter().String(p)
		}
		query := runtime.Query{Everything: true, Filter: must(engine().Program().Condition(lang.Plain("filter", "iscsi")))}
		must(engine().Scan(t.Context(), hw.Frames(frames), query, func(visited *lang.Packet) error {
			p := handle.Of(visited)
			for i, theirs := range rows[p.Frames[0]-1] {
				name, ours := iserFields[i][0], iserFields[i][1]
				if theirs == "" {
					continue
				}
				compared[name]++
				if value(ours, p) != asOurs(name, theirs) {
					t.Errorf("frame %d: %s is %s, but %s is %s", p.Frames[0], name, theirs, ours, value(ours, p))
				}
			}
			return nil
		}))
	}
	for _, field := range iserFields {
		if compared[field[0]] == 0 {
			t.Errorf("%s was never compared", field[0])
		}
	}
}

// tsharkISER returns iserFields for each frame.
func tsharkISER(t *testing.T, frames []hw.Frame) (rows [][]string) {
	file := must(os.Create(filepath.Join(t.TempDir(), "iser.pcapng")))
	defer file.Close()
	w := hw.NewWriter(file, hw.WriterOptions{})
	for i := range frames {
		must(0, w.Write(&frames[i]))
	}
	must(0, w.Flush())
	args := []string{"-n", "-r", file.Name(), "-T", "fields", "-E", "occurrence=f"}
	for _, field := range iserFields {
		args = append(args, "-e", field[0])
	}
	for line := range strings.Lines(string(must(exec.Command(testenv.Program(t, "tshark"), args...).Output()))) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return rows
}
