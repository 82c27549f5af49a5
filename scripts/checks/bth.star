"""The base transport header."""

rule(
    "bth.opcode",
    "The transport version is 0 and the opcode is defined",
    why = "The receiver drops the packet, or NAKs it as an invalid request and ends the connection.",
    causes = [
        "The sender uses an operation that its service lacks, such as a read on UC.",
        "The packet is not InfiniBand, though its port or EtherType says so.",
    ],
    next = "Look at the BTH with show -V -x.",
).never(
    {
        "bth.tver != 0": "the transport version is {bth.tver}, expected 0",
        "!bth.standard && !bth.vendor && bth.opcode not in {CNP, IB_CNP}": "opcode {bth.opcode:hex} is reserved, expected one that {bth.service} defines",
    },
    when = "has(bth.psn)",
)

rule(
    "bth.pkey",
    "The P_Key names a partition, and matches the peer's",
    why = "A P_Key whose low 15 bits are zero matches nothing, and two limited members cannot talk, so the receiver drops the packet.",
    causes = [
        "The QP's P_Key index points at an empty entry of the port's table.",
        "The subnet manager took the port out of the partition.",
    ],
    next = "Read the sender's table with smpquery pkeys.",
).always(
    "bth.p_key & 0x7fff != 0",
    when = "bth.standard && bth.dest_qp != 0",
    msg = "the P_Key is {bth.p_key}, expected one whose low 15 bits are not all zero (QP {bth.dest_qp})",
).never(
    {
        "(bth.p_key ^ conn.peer_p_key) & 0x7fff != 0": "the P_Key is {bth.p_key}, expected the partition of the peer's {conn.peer_p_key} (QP {bth.dest_qp})",
        "(bth.p_key | conn.peer_p_key) & 0x8000 == 0": "both ends are limited members of partition {bth.p_key}, expected a full one (QP {bth.dest_qp})",
    },
    when = "(bth.p_key != conn.peer_p_key || bth.p_key in {1..0x7fff}) && min(bth.p_key & 0x7fff, conn.peer_p_key & 0x7fff) != 0",
    doubt = "conn.provisional",
    once_per = "conn.id",
)
