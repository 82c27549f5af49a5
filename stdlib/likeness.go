package stdlib

import (
	"strings"

	"github.com/ibscript/ibscript/runtime"
)

// likeness says what is chance in the built-in protocols. What describes the fabric, such as a PortInfo's LID, is not.
func likeness() runtime.Likeness {
	return runtime.Likeness{
		Conversations: []runtime.Conversation{
			{Kind: "handshake", Keys: [][]string{{"cm.first_frame"}}},
			{Kind: "connection", Keys: [][]string{{"conn.id"}}},
			{Kind: "transaction", Keys: [][]string{{trapTID, "lrh.slid", "lrh.dlid"}, {"mad.tid & 0xffffffff"}}},
			{Kind: "flow", Keys: [][]string{{"lrh.dlid << 24", "bth.dest_qp", "lrh.slid << 40"}, {"grh.dgid", "bth.dest_qp"}, {"ip.dst", "bth.dest_qp"}}},
			{Kind: "sender", Keys: [][]string{{"lrh.slid"}, {"ip.src"}, {"eth.src"}}},
		},
		Lane:     "choose(bth.response, 3 - 2 * conn.direction, 2 * conn.direction)",
		Position: "bth.psn",
		Numbered: "!mad", // all the MADs of a port share one counter
		Ignored: strings.Fields(`
			bth.psn icrc.value vcrc.value ip.id ip.checksum *.flow_label udp.src_port udp.checksum
			tcp.src_port tcp.sequence tcp.acknowledgment tcp.checksum tcp.window tcp.options
			erf.timestamp gre.checksum gre.sequence erspan.timestamp sll.address sll.interface ipoib.pseudo_header
			link.fctbs link.fccl link.lpcrc rdma_cm.src_port
			nvme_cqe.sq_head iscsi.isid iscsi.tsih iscsi.exp_stat_sn iscsi.exp_cmd_sn iscsi.max_cmd_sn
			mrc_*.time mrc_*.echoed_time mrc_*.entropy mrc_sack.cumulative_psn mrc_nack.psn log.pid log.stamp
			*.*_frame *.sender *.receiver *.client *.server *.requester *.responder cm_silence.path txn.route txn.near_tid
			episode.connection episode.suspect episode.psn episode.*_psn episode.va episode.r_key msg.invalidate
			io.tag io.invalidated io.depth io.credit io.credit_after io.outstanding
			qos.dest_qp qos.*rate* nccl_*.qp`),
		Names: strings.Fields(`
			bth.dest_qp deth.src_qp rdeth.ee_context xrceth.xrc_srq *.r_key mad.tid log.tid smp.m_key
			cm_*.*qpn cm_*.starting_psn cm_*.*_eecn cm_*.local_ca_guid cm_*.local_gid cm_*.remote_gid cm_*.local_lid cm_*.remote_lid cm_*.request_id
			rdma_cm.src rdma_cm.dst path_record.?gid path_record.?lid srp_login_req.*_port
			iser.*_key nvme_keyed.key nccl_cts.rkeys rpc.xid rpcrdma.xid mrc_*.src_id mrc_*.dst_id`),
		Ends: [][]string{
			{"eth.src", "eth.dst"}, {"ip.src", "ip.dst"}, {"lrh.slid", "lrh.dlid"}, {"grh.sgid", "grh.dgid"}, {"cm_*.*_comm_id"},
		},
		Pooled: strings.Fields(`*.va iser.*_va nvme_keyed.address nccl_cts.addr srp_*.*tag iscsi.*tag nvme_cmd.cid nvme_cqe.cid`),
		Announcements: []runtime.Announcement{
			{Names: []string{"cm_req.local_qpn", "cm_rep.local_qpn"}, Used: "bth.dest_qp"},
			{Names: []string{"cm_req.starting_psn", "cm_rep.starting_psn"}, Used: "bth.psn"},
		},
		Faults: []runtime.Fault{
			{Field: "icrc.value", When: "!icrc.ok", Says: "is wrong", Seal: true},
			{Field: "vcrc.value", When: "!vcrc.ok", Says: "is wrong", Seal: true},
			{Field: "ip.checksum", When: "!ip.checksum_ok", Says: "is wrong"},
			{Field: "udp.checksum", When: "udp.checksum != 0 && roce && udp.checksum != udp.checksum_computed", Says: "is wrong"},
			{Field: "link.lpcrc", When: "link.lpcrc != link.lpcrc_computed", Says: "is wrong"},
			{Field: "bth.dest_qp", When: "bth.dest_qp == 0", Says: "is the subnet manager's"},
			{Field: "bth.dest_qp", When: "bth.dest_qp == 1", Says: "is that of general services"},
			{Field: "bth.dest_qp", When: "bth.dest_qp == 0xffffff", Says: "is for multicast"},
		},
		Lengths: strings.Fields(`ip.total_length ip.payload_length udp.length lrh.packet_length grh.payload_length bth.pad_count contents.pad erf.*_length`),
		Framed:  strings.Fields(`eth.data vlan.data sll.data roce.data`),
		Payload: "payload.data",
		Carrier: "message",
	}
}
