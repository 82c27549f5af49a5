package stdlib

// SummaryOmissions lists, by level, the headers that tell only how the first frame of an event travelled.
// A summary of the event reads better without them.
func SummaryOmissions() map[string][]string {
	return map[string][]string{
		"transaction": {"bth"},
		"message":     {"payload"},
		"io":          {"bth", "payload", "msg"},
	}
}

// UsualColumns lists, by level, what a table of events holds besides the level's own fields, unless its user chooses.
func UsualColumns() map[string][]string {
	ends := []string{"ip.src", "ip.dst", "lrh.slid", "lrh.dlid", "conn.id", "conn.direction"}
	return map[string][]string{
		"packet": {
			"frame.length", "frame.channel", "eth.src", "eth.dst", "vlan.priority", "ip.src", "ip.dst", "ip.protocol", "ip.dscp", "ip.ecn",
			"udp.src_port", "udp.dst_port", "lrh.slid", "lrh.dlid", "lrh.vl", "grh.sgid", "grh.dgid",
			"bth.opcode", "bth.dest_qp", "bth.psn", "bth.ack_req", "deth.src_qp", "reth.va", "reth.r_key", "reth.dma_length",
			"aeth.kind", "aeth.reason", "aeth.msn", "immdt.value", "len(payload)", "conn.id", "conn.direction",
		},
		"transaction": {"mad.mgmt_class", "request.mad.method", "mad.attr_id", "mad.tid"},
		"message":     ends,
		"episode":     ends,
		"io":          ends,
	}
}
