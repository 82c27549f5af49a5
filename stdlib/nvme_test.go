package stdlib_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/scripts"
	"github.com/ibscript/ibscript/stdlib"
)

// nvmeFields gives the example decoder's expression for each of tshark's fields.
var nvmeFields = [][2]string{
	{"nvme-rdma.cm.req.qid", "nvme_cm_req.qid"},
	{"nvme-rdma.cm.req.hrqsize", "nvme_cm_req.host_recv_size"},
	{"nvme-rdma.cm.req.hsqsize", "nvme_cm_req.host_send_size"},
	{"nvme.cmd.opc", "nvme_cmd.opcode"},
	{"nvme.cmd.cid", "nvme_cmd.cid"},
	{"nvme.cmd.psdt", "nvme_cmd.psdt"},
	{"nvme.cmd.fuse_op", "nvme_cmd.fuse"},
	{"nvme.cmd.nsid", "nvme_cmd.nsid"},
	{"nvme.cmd.sgl.type", "nvme_sgl.type"},
	{"nvme.cmd.sgl.subtype", "nvme_sgl.subtype"},
	{"nvme.cmd.sgl1.addr", "choose(nvme_keyed, nvme_keyed.address, nvme_in_capsule.offset)"},
	{"nvme.cmd.sgl1.len", "choose(nvme_keyed, nvme_keyed.length, nvme_in_capsule.length)"},
	{"nvme.cmd.sgl1.key", "nvme_keyed.key"},
	{"nvme.cmd.slba", "nvme_blocks.lba"},
	{"nvme.cmd.nlb", "nvme_blocks.count"},
	{"nvme.cmd.fua", "nvme_blocks.fua"},
	{"nvme.cmd.identify.dword10.cns", "nvme_identify.cns"},
	{"nvme.cmd.get_logpage.dword10.id", "nvme_get_log.page"},
	{"nvme.cmd.get_logpage.numd", "nvme_get_log.dwords"},
	{"nvme.cmd.get_logpage.lpo", "nvme_get_log.offset"},
	{"nvme.fabrics.cmd.cid", "nvme_cmd.cid"},
	{"nvme.fabrics.cmd.fctype", "nvme_cmd.fabrics_type"},
	{"nvme.fabrics.cmd.connect.qid", "nvme_connect.qid"},
	{"nvme.fabrics.cmd.connect.sqsize", "nvme_connect.queue_size"},
	{"nvme.fabrics.cmd.connect.kato", "nvme_connect.keep_alive"},
	{"nvme.fabrics.cmd.prop_get_set.attrib.size", "nvme_property.width"},
	{"nvme.fabrics.cmd.prop_get_set.offset", "nvme_property.offset"},
	{"nvme.cqe.dword0", "nvme_cqe.result & 0xffffffff"},
	{"nvme.cqe.sqhd", "nvme_cqe.sq_head"},
	{"nvme.cqe.sqid", "nvme_cqe.sq_id"},
	{"nvme.cqe.cid", "nvme_cqe.cid"},
	{"nvme.cqe.status", "nvme_cqe.status_field"},
}

// nvmeCaptures hold as many capsules as their facts files count Sends.
var nvmeCaptures = []struct {
	name             string
	capsules, paired int
	stated           []stdlib.Assignment
}{
	{"rocev2_hw_nvmeof_discover_reordered.pcap", 22, 11, nil},
	{"rocev2_hw_nvmeof_midstream.pcap", 20, 0, []stdlib.Assignment{{Protocol: "nvme", When: "bth"}}},
}

// midstreamHandshakes are those that the midstream capture missed. Without them tshark sees no NVMe.
func midstreamHandshakes() (frames []hw.Frame) {
	const host, controller = "10.10.10.25", "10.10.10.27"
	send := func(from, to string, numbers map[string]uint64, more ...dec.Setting) {
		settings := append(more, dec.Setting{Path: "ip.src", Kind: dec.SetText, Text: from}, dec.Setting{Path: "ip.dst", Kind: dec.SetText, Text: to})
		for path, number := range numbers {
			settings = append(settings, dec.Setting{Path: path, Kind: dec.SetNumber, Number: number})
		}
		built := must(program().Build(settings, stdlib.Carriers()...))
		frames = append(frames, hw.Frame{Data: built.Data, Length: len(built.Data), LinkType: hw.LinkType(built.LinkType)})
	}
	for qid, qps := range [][2]uint64{{0x18e, 0x18a}, {0x1c0, 0x1bd}, {0x1c5, 0x1c2}} {
		send(host, controller, map[string]uint64{"mad.tid": qps[0], "cm_req.service_id": 0x01060000 + 4420, "cm_req.local_qpn": qps[0]},
			dec.Setting{Path: "cm_req.primary.local_gid", Kind: dec.SetText, Text: "::ffff:" + host},
			dec.Setting{Path: "cm_req.primary.remote_gid", Kind: dec.SetText, Text: "::ffff:" + controller},
			dec.Setting{Path: "rdma_cm.private_data", Kind: dec.SetBytes, Bytes: []byte{0, 0, byte(qid), 0}})
		send(controller, host, map[string]uint64{"mad.tid": qps[0], "cm_rep.local_qpn": qps[1]})
	}
	return frames
}

// tsharkNVMe returns nvmeFields for each frame.
func tsharkNVMe(t *testing.T, frames []hw.Frame) (rows [][]string) {
	file := must(os.Create(filepath.Join(t.TempDir(), "nvme.pcapng")))
	defer file.Close()
	w := hw.NewWriter(file, hw.WriterOptions{})
	place := newFields(program(), "bth.opcode == RC_SEND_FIRST", "len(frame.data) - len(roce.data)")
	for _, f := range frames {
		// tshark reads a capsule only from a Send of one packet, so the first of several is relabelled.
		if found := place.of(f); found[0] == "1" {
			const sendOnly = 4
			f = f.Clone()
			f.Data[must(strconv.Atoi(found[1]))] = sendOnly
		}
		if err := w.Write(&f); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	args := []string{"-2", "-n", "-r", file.Name(), "-T", "fields", "-E", "occurrence=f"}
	for _, field := range nvmeFields {
		args = append(args, "-e", field[0])
	}
	for line := range strings.Lines(string(must(exec.Command(testenv.Program(t, "tshark"), args...).Output()))) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return rows
}

func TestTheNVMeExampleAgreesWithTshark(t *testing.T) {
	decoder := lang.Source{Name: "nvme.dec", Text: string(must(scripts.FS.ReadFile("examples/nvme.dec")))}
	compared := map[string]int{}
	for _, c := range nvmeCaptures {
		frames := read(t, testenv.Captures(t, "public", c.name))
		var missed []hw.Frame
		if c.stated != nil {
			missed = midstreamHandshakes()
		}
		rows := tsharkNVMe(t, slices.Concat(missed, frames))[len(missed):]

		engine := must(stdlib.NewEngine(stdlib.Options{Decoders: []lang.Source{decoder}, DecodeAs: c.stated}))
		value := func(text string, p *dec.Packet) string {
			return must(handle.Of(engine.Program()).Expr(dec.Plain("field", text))).RawFormatter().String(p)
		}
		compare := func(filter, frame string) int {
			query := runtime.Query{Everything: true, Filter: must(engine.Program().Condition(lang.Plain("filter", filter)))}
			return must(engine.Scan(t.Context(), hw.Frames(frames), query, func(visited *lang.Packet) error {
				p := handle.Of(visited)
				number := must(strconv.Atoi(value(frame, p)))
				for i, theirs := range rows[number-1] {
					if name, ours := nvmeFields[i][0], nvmeFields[i][1]; theirs != "" {
						compared[name]++
						if value(ours, p) != asOurs(name, theirs) {
							t.Errorf("%s frame %d: %s is %s, but %s is %s", c.name, number, name, theirs, ours, value(ours, p))
						}
					}
				}
				return nil
			})).Matched
		}
		compare("nvme_cm_req", "frame.number")
		if found := compare("nvme_cmd || nvme_cqe", "msg.first_frame"); found != c.capsules {
			t.Errorf("%s: found %d capsules, want %d", c.name, found, c.capsules)
		}
	}
	for _, field := range nvmeFields {
		if compared[field[0]] == 0 {
			t.Errorf("%s was never compared", field[0])
		}
	}
	t.Log("values compared:", compared)
}

func TestTheNVMeExampleBlamesNoPartOfAHealthyCapture(t *testing.T) {
	testenv.Long(t)
	for _, c := range nvmeCaptures {
		frames := read(t, testenv.Captures(t, "public", c.name))
		engine := must(stdlib.NewEngine(stdlib.Options{DecodeAs: []stdlib.Assignment{{Protocol: "nvme", When: "bth"}}}))
		script := must(engine.Compile(runtime.Options{}, "examples/nvme.star"))
		judge := func(what string, part []hw.Frame) *runtime.Result {
			result := must(script.Verify(t.Context(), hw.Frames(part), runtime.RunOptions{}))
			if len(result.Findings) > 0 {
				t.Errorf("%s, %s: %+v", c.name, what, result.Findings)
			}
			return result
		}
		whole := judge("whole", frames)
		strays := whole.Rules[slices.IndexFunc(whole.Rules, func(r runtime.RuleResult) bool { return r.ID == "nvme.stray-completion" })]
		if whole.Verdict != runtime.Pass || strays.Exercised != c.paired || strays.Exercised+strays.Unknown != c.capsules/2 {
			t.Errorf("%s: %s, %+v", c.name, whole.Verdict, strays)
		}
		for i := 1; i < len(frames); i++ {
			judge(fmt.Sprint("up to frame ", i), frames[:i])
			judge(fmt.Sprint("after frame ", i), frames[i:])
			judge(fmt.Sprint("without frame ", i), slices.Concat(frames[:i-1], frames[i:]))
		}
	}
}
