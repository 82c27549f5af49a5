"""The base transport header."""

rule(
    "bth.opcode",
    "The transport version is 0 and the opcode is defined",
    spec = "IBTA vol. 1, 9.2; Linux rxe_recv.c, hdr_check",
    why = "The receiver drops the packet, or NAKs it as an invalid request and ends the connection.",
    causes = [
        "The sender uses an operation that its service lacks, such as a read on UC.",
        "The packet is not InfiniBand, though its port or EtherType says so.",
    ],
    next = "Look at the BTH with show -V -x.",
).never(
    {
        "bth.tver != 0": "the transport version is {bth.tver}, expected 0",
        "reserved_opcode": "opcode {bth.opcode:hex} is reserved, expected one that {bth.service} defines",
    },
    when = "has(bth.psn)",
)

let(
    reserved_opcode = "!bth.standard && !bth.vendor && bth.opcode not in {CNP, IB_CNP}",
    connected = "bth.standard && !bth.vendor && bth.service != UD",
    to_group = "choose(grh, grh.dgid in {ff00::/8, 224.0.0.0/4}, !lrh && (!ip || ip.dst in {ff00::/8, 224.0.0.0/4}))",
)

rule(
    "bth.dest-qp",
    "QPs 0, 1 and 0xffffff get only the datagrams that are meant for them",
    spec = "IBTA annex A17, CA17-33; Linux rxe_recv.c, hdr_check, check_type_state and rxe_rcv_mcast_pkt",
    why = "The receiver drops the packet. These QPs take only UD, RoCE has no QP 0, and 0xffffff is for multicast.",
    causes = [
        "The QP's destination number was never set, or is written in the wrong byte order.",
        "A subnet management tool was pointed at a RoCE port.",
    ],
    next = "Check dest_qp_num of the sender's QP, or the remote QPN and address handle of its work request.",
).never(
    {
        "roce && bth.dest_qp == 0": "{bth.opcode} goes to QP 0, which a RoCE port does not have",
        "connected && bth.dest_qp in {0, 1}": "{bth.opcode} goes to QP {bth.dest_qp:dec}, which takes only UD",
        "connected && bth.dest_qp == 0xffffff": "{bth.opcode} goes to the multicast QP 0xffffff, which takes only UD",
        "bth.dest_qp == 0xffffff && !to_group": "the packet for QP 0xffffff lacks a multicast GID or IP address",
    },
    # link.multicast judges what goes to a multicast LID.
    when = "has(bth.psn) && !bth.vendor && !(lrh.dlid in {0xc000..0xfffe})",
)

rule(
    "bth.solicited",
    "Only the last packet of a send, or of a write with immediate data, asks for a solicited event",
    severity = "warning",
    spec = "IBTA vol. 1, 9.2.3; Linux rxe_req.c, init_req_packet",
    why = "No other packet completes a receive. A receiver may wake its consumer early, or ignore the bit.",
    causes = ["The sender copies the work request's flag into every packet of the message."],
    next = "List the packets with show -Y bth.se.",
).never(
    "bth.se && bth.operation not in {0x02..0x05, 0x09, 0x0b, 0x16, 0x17}",
    when = "bth.standard && !bth.vendor",
    msg = "{bth.opcode} has the solicited event bit, expected it clear (QP {bth.dest_qp}, PSN {bth.psn})",
    once_per = ["bth.dest_qp", "ip.src", "grh.sgid", "lrh.slid"],
    error_if = "capture.exact",
)

let(
    partition = "bth.p_key & 0x7fff",
    peer_partition = "conn.peer_p_key & 0x7fff",
    other_partition = "partition != peer_partition",
    both_limited = "(bth.p_key | conn.peer_p_key) & 0x8000 == 0",
)

rule(
    "bth.pkey",
    "The P_Key names a partition, and matches the peer's",
    spec = "IBTA vol. 1, 10.9; Linux rxe_recv.c, check_keys",
    why = "The receiver drops the packet: a P_Key of partition 0 matches nothing, and two limited members cannot talk.",
    causes = [
        "The QP's P_Key index points at an empty entry of the port's table.",
        "The subnet manager took the port out of the partition.",
    ],
    next = "Read the sender's table with smpquery pkeys.",
    context = "QP {bth.dest_qp}",
).always(
    "partition != 0",
    when = "bth.standard && bth.dest_qp != 0",
    msg = "the P_Key is {bth.p_key}, expected one whose low 15 bits are not all zero",
).never(
    {
        "other_partition": "the P_Key is {bth.p_key}, expected the partition of the peer's {conn.peer_p_key}",
        "both_limited": "both ends are limited members of partition {bth.p_key}, expected a full one",
    },
    when = "(bth.p_key != conn.peer_p_key || bth.p_key in {1..0x7fff}) && min(partition, peer_partition) != 0",
    doubt = "conn.provisional && !capture.exact",
    once_per = "conn.id",
)
