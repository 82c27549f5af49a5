package stdlib_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// nvmeFields gives our expression for each of tshark's fields.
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
	name      string
	capsules  int
	midstream bool
}{
	{"rocev2_hw_nvmeof_discover_reordered.pcap", 22, false},
	{"rocev2_hw_nvmeof_midstream.pcap", 20, true},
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

// tsharkNVMe returns the fields of each frame.
func tsharkNVMe(t *testing.T, frames []hw.Frame, fields [][2]string) (rows [][]string) {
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
	for _, field := range fields {
		args = append(args, "-e", field[0])
	}
	for line := range strings.Lines(string(must(exec.Command(testenv.Program(t, "tshark"), args...).Output()))) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return rows
}

func ourNames(fields [][2]string) (exprs []string) {
	for _, field := range fields {
		exprs = append(exprs, field[1])
	}
	return exprs
}

func TestNVMeCapsulesAgreeWithTshark(t *testing.T) {
	compared := map[string]int{}
	for _, c := range nvmeCaptures {
		frames := read(t, testenv.Captures(t, "public", c.name))
		var missed []hw.Frame
		if c.midstream {
			missed = midstreamHandshakes()
		}
		rows := tsharkNVMe(t, slices.Concat(missed, frames), nvmeFields)[len(missed):]
		requests := scanned(t, engine(), frames, "nvme_cm_req", append(ourNames(nvmeFields), "frame.number")...)
		capsules := slices.Concat(
			scanned(t, engine(), frames, "io && nvme_cmd", append(ourNames(nvmeFields), "io.request_frame")...),
			scanned(t, engine(), frames, "io && nvme_cqe", append(ourNames(nvmeFields), "io.response_frame")...))
		for _, ours := range slices.Concat(requests, capsules) {
			number := must(strconv.Atoi(ours[len(nvmeFields)]))
			for i, theirs := range rows[number-1] {
				if theirs == "" {
					continue
				}
				name := nvmeFields[i][0]
				compared[name]++
				if ours[i] != asOurs(name, theirs) {
					t.Errorf("%s frame %d: %s is %s, but %s is %s", c.name, number, name, theirs, nvmeFields[i][1], ours[i])
				}
			}
		}
		answered := scanned(t, engine(), frames, "io.protocol == NVME && io.answered")
		if len(capsules) != c.capsules || len(answered) != c.capsules/2 {
			t.Errorf("%s: found %d capsules and %d commands, want %d capsules", c.name, len(capsules), len(answered), c.capsules)
		}
	}
	for _, field := range nvmeFields {
		if compared[field[0]] == 0 {
			t.Errorf("%s was never compared", field[0])
		}
	}
}

// nvmeDataFields are those of the data that commands move.
var nvmeDataFields = [][2]string{
	{"nvme.fabrics.cmd.connect.data.cntrlid", "nvme_connect_data.controller_id"},
	{"nvme.fabrics.cmd.connect.data.subnqn", "nvme_connect_data.subsystem"},
	{"nvme.fabrics.cmd.connect.data.hostnqn", "nvme_connect_data.host"},
	{"nvme.cmd.identify.ctrl.sn", "nvme_controller.serial"},
	{"nvme.cmd.identify.ctrl.mdts", "nvme_controller.max_transfer"},
	{"nvme.cmd.identify.ctrl.cntlid", "nvme_controller.controller_id"},
	{"nvme.cmd.identify.ctrl.ver", "nvme_controller.version"},
	{"nvme.cmd.identify.ctrl.oaes", "nvme_controller.events"},
	{"nvme.cmd.identify.ctrl.ctratt", "nvme_controller.attributes"},
	{"nvme.cmd.identify.ctrl.cntrltype", "nvme_controller.type"},
	{"nvme.cmd.identify.ctrl.aerl", "nvme_controller.event_limit"},
	{"nvme.cmd.identify.ctrl.kas", "nvme_controller.keep_alive_step"},
	{"nvme.cmd.identify.ctrl.maxcmd", "nvme_controller.max_commands"},
	{"nvme.cmd.identify.ctrl.nn", "nvme_controller.namespaces"},
	{"nvme.cmd.identify.ctrl.oncs", "nvme_controller.io_commands"},
	{"nvme.cmd.identify.ctrl.vwc", "nvme_controller.write_cache"},
	{"nvme.cmd.identify.ctrl.sgls", "nvme_controller.sgl_support"},
	{"nvme.cmd.identify.ctrl.subnqn", "nvme_controller.subsystem"},
	{"nvme.cmd.identify.ctrl.nvmeof.ioccsz", "nvme_controller.command_size"},
	{"nvme.cmd.identify.ctrl.nvmeof.msdbd", "nvme_controller.max_descriptors"},
	{"nvme.cmd.identify.ns.nsze", "nvme_namespace.blocks"},
	{"nvme.cmd.identify.ns.nuse", "nvme_namespace.used"},
	{"nvme.cmd.identify.ns.nmic", "nvme_namespace.shared"},
	{"nvme.cmd.identify.ns.lbaf", "nvme_block_format.exponent << 16"},
	{"nvme.cmd.get_logpage.identify.genctr", "nvme_discovery.generation"},
	{"nvme.cmd.get_logpage.identify.numrec", "nvme_discovery.count"},
}

// tshark shows data at its RDMA packets, and not at its command, so the values are compared as sets.
func TestNVMeDataAgreesWithTshark(t *testing.T) {
	theirs, ours := map[int][]string{}, map[int][]string{}
	for _, path := range testenv.Glob(t, "lab/storage/nvme-queued.pcap", "lab/storage/nvme-discovery.pcap", "public/*nvmeof_discover*.pcap") {
		frames := read(t, path)
		for _, row := range tsharkNVMe(t, frames, nvmeDataFields) {
			for i, value := range row {
				if value != "" {
					theirs[i] = append(theirs[i], asOurs(nvmeDataFields[i][0], value))
				}
			}
		}
		for _, row := range scanned(t, engine(), frames, "io", ourNames(nvmeDataFields)...) {
			for i, value := range row {
				ours[i] = append(ours[i], value)
			}
		}
	}
	for i, field := range nvmeDataFields {
		lacking := slices.DeleteFunc(slices.Clone(theirs[i]), func(value string) bool { return slices.Contains(ours[i], value) })
		if len(theirs[i]) == 0 || len(lacking) > 0 {
			t.Errorf("%s has %q, but %s has %q", field[0], theirs[i], field[1], slices.Compact(ours[i]))
		}
	}
}

// Before NVMe was built in, the manual had users declare these headers, with fewer fields and under another number.
func TestAUsersNVMeDecoderStillLoads(t *testing.T) {
	mine := lang.Source{Name: "nvme.dec", Text: `
enum conn_protocol {
    0x100 NVME
}

header nvme_cm_req {
    at rdma_cm.private_data when cm_req && dst_port == 4420
    format  u16le
    qid     u16le
    let conn_protocol = 0x100 as conn_protocol
}

header nvme_cqe {
    at msg.data when conn.protocol == NVME && msg.op == SEND && msg.length == 16
    result        u64le
    sq_head       u16le
    sq_id         u16le
    cid           u16le
    status_field  u16le
    let status = status_field >> 1 & 0x7ff
}`}
	engine := must(stdlib.NewEngine(stdlib.Options{Decoders: []lang.Source{mine}}))
	frames := read(t, testenv.Captures(t, "lab", "storage", "nvme-errors.pcap"))
	const provoked = 7
	if failed := scanned(t, engine, frames, "nvme_cqe.status != 0"); len(failed) != provoked {
		t.Errorf("%d commands failed, want %d", len(failed), provoked)
	}
	got := fired(verify(t, must(engine.Compile(runtime.Options{}, stdlib.DefaultChecks)), frames...))
	if !strings.Contains(got, "io.device-error@207") {
		t.Errorf("the shipped rules found %q", got)
	}
}
