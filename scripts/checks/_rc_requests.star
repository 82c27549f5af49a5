"""What a requester sends. The rules on service, sequence, size and pad cover UC too."""

load("_rc_terms.star", "PACKET", "PER_DIRECTION", "PER_DIRECTION_OR_SIMULATED_FRAME")

let(
    size = "len(payload)",
    full = """bth.operation in {SEND_FIRST, SEND_MIDDLE, RDMA_WRITE_FIRST, RDMA_WRITE_MIDDLE,
        RDMA_READ_RESPONSE_FIRST, RDMA_READ_RESPONSE_MIDDLE}""",
    closing = """bth.operation in {SEND_LAST, SEND_LAST_WITH_IMMEDIATE, SEND_LAST_WITH_INVALIDATE, RDMA_WRITE_LAST,
        RDMA_WRITE_LAST_WITH_IMMEDIATE, RDMA_READ_RESPONSE_LAST}""",
    empty = "bth.operation in {RDMA_READ_REQUEST, ACKNOWLEDGE, ATOMIC_ACKNOWLEDGE, COMPARE_SWAP, FETCH_ADD, FLUSH}",
    later_send = "bth.operation in {SEND_MIDDLE, SEND_LAST, SEND_LAST_WITH_IMMEDIATE, SEND_LAST_WITH_INVALIDATE}",
    later_write = "bth.operation in {RDMA_WRITE_MIDDLE, RDMA_WRITE_LAST, RDMA_WRITE_LAST_WITH_IMMEDIATE}",
    reread = "bth.operation == RDMA_READ_REQUEST && origin.operation == RDMA_READ_REQUEST",
    # Where the payload ends is then in doubt, and roce.length reports the packet.
    lengths_differ = "roce.version == 2 && udp.length != ip.payload_length",
    resumed_va = "origin.va + psn_diff(bth.psn, origin.psn) * conn.mtu",
)

def _sequence():
    rule(
        "rc.service",
        "Every packet has an opcode of its connection's service",
        why = "The receiver drops the packet without a word.",
        causes = ["The opcode's top three bits are set wrongly.", "The packet was meant for another queue pair."],
        next = "Compare the opcode with the type of the QP at each end.",
        spec = "Linux rxe_recv.c, check_type_state",
        context = PACKET,
    ).never(
        "has(rc.expected_service)",
        when = "rc",
        msg = "the opcode is one of {bth.service}, but the queue pair is connected as {rc.expected_service}",
        related = ["conn.handshake_frame"],
        once_per = PER_DIRECTION,
    )

    rule(
        "rc.partition",
        "A connection stays in the partition that its handshake names",
        severity = "warning",
        why = "A receiver whose QP was set up by the handshake drops the packet.",
        causes = ["The QP has the wrong P_Key index.", "The port's P_Key table changed after the handshake."],
        next = "Compare pkey_index on both QPs with the ports' tables.",
        spec = "Linux cm.c, cm_init_qp_init_attr; rxe_recv.c, check_keys",
        context = PACKET,
    ).never(
        "has(rc.expected_p_key)",
        when = "rc && has(conn.handshake_frame)",
        msg = "the P_Key is {bth.p_key}, and the handshake's is {rc.expected_p_key}",
        related = ["conn.handshake_frame"],
        error_if = "capture.exact",
        once_per = ["conn.id"],
    )

    rule(
        "rc.psn-range",
        "A requester goes back only to PSNs that it has used",
        severity = "warning",
        why = "The responder takes the request for a duplicate and does not execute it, so data is lost with no error.",
        causes = ["The PSN loses a carry, or wraps at fewer than 24 bits.", "The QP was reset with no new handshake."],
        next = "List the connection's PSNs with show -e bth.psn -Y 'conn.id == N'.",
        spec = "Linux rxe_resp.c, check_psn",
        context = PACKET,
    ).never(
        # With no handshake, the capture may have begun within a window of requests.
        "rc.before_first > choose(has(conn.handshake_frame), 0, 4096)",
        when = "is_request",
        msg = "the PSN lies {rc.before_first} before the connection's first, where {rc.expected_psn} came next",
        doubt = "has(rc.behind) && !capture.exact && (conn.sprayed || rc.behind < 32768)",
        error_if = "capture.exact",
        once_per = PER_DIRECTION,
    )

    rule(
        "rc.opcode-sequence",
        "A message is an ONLY, or a FIRST, MIDDLEs and a LAST of one kind",
        why = "The responder answers with NAK 1 (invalid request), and the connection ends.",
        causes = [
            "The sender's segmentation lost its place, as after a resend that began in mid-message.",
            "Two work requests were interleaved on one QP.",
        ],
        next = "List the packets before it with show -Y 'conn.id == N'.",
        spec = "Linux rxe_resp.c, check_op_seq",
        context = PACKET,
    ).never(
        {
            "later_send && rc.open_op != SEND": "the PSN before leaves {rc.open_op} open, expected SEND",
            "later_write && rc.open_op != WRITE": "the PSN before leaves {rc.open_op} open, expected WRITE",
            "!later_send && !later_write && rc.open_op != NO_MESSAGE":
            "a message starts inside a {rc.open_op}, expected a MIDDLE or LAST",
        },
        when = "is_request",
        related = ["rc.previous_frame"],
        once_per = PER_DIRECTION,
    )

def _sizes():
    rule(
        "rc.payload-size",
        "A payload has the size that its opcode and the path MTU call for",
        why = "The receiver refuses the packet as an invalid request, or drops it, and the connection ends.",
        causes = [
            "The two ends were given different path MTUs.",
            "The sender cuts packets at the Ethernet MTU or at a buffer's end, not at the path MTU.",
        ],
        next = "Compare path_mtu on the two QPs. If the MTU was inferred wrongly, state it with --mtu.",
        spec = "Linux rxe_resp.c, check_rkey",
        context = PACKET,
    ).never(
        {
            "empty && size == 4 && frame.lacks_icrc": "the packet has 4 bytes of payload, expected none; if they are its ICRC, give --icrc",
            "empty && payload": "the packet has {size} bytes of payload, expected none",
            "bth.operation == ATOMIC_WRITE && size != 8": "the payload has {size} bytes, expected 8",
            "full && size != conn.mtu && bth.pad_count == 0":
            "the payload has {size} bytes, expected the path MTU of {conn.mtu}",
            "full && size not in {256, 512, 1024, 2048, 4096} && bth.pad_count == 0":
            "the payload has {size} bytes, expected a path MTU: 256, 512, 1024, 2048 or 4096",
            "closing && size == 0": "the last packet of a message is empty, expected at least 1 byte",
            "size > 4096": "the payload has {size} bytes, expected at most 4096",
            "size > 256 && size > conn.mtu":
            "the payload has {size} bytes, expected at most the path MTU of {conn.mtu}",
            "has(rc.peer_mtu) && size == conn.mtu && !has(conn.handshake_frame) && !unsure_pair":
            "this end uses a path MTU of {size}, and the other end one of {rc.peer_mtu}",
        },
        when = "rc",
        doubt = "lengths_differ",
        once_per = PER_DIRECTION_OR_SIMULATED_FRAME,
    )

    rule(
        "rc.pad",
        "Only a message's last packet is padded, and then to a multiple of four bytes",
        why = "The receiver counts the wrong number of bytes, or refuses the packet.",
        causes = [
            "The sender sets PadCnt without adding the bytes, or the reverse.",
            "The last packet's PadCnt is copied to all.",
        ],
        next = "Look at the packet's end with show -V -x.",
        spec = "Linux rxe_resp.c, check_rkey",
        context = PACKET,
    ).never(
        {
            "full && bth.pad_count != 0": "the pad count is {bth.pad_count}, expected 0",
            "transport.length % 4 != 0 && (size + bth.pad_count) % 4 != 0":
            "{size} bytes have a pad of {bth.pad_count}, expected {(4 - size % 4) % 4}",
        },
        when = "rc",
        once_per = PER_DIRECTION_OR_SIMULATED_FRAME,
    )

    rule(
        "rc.write-length",
        "A write carries the bytes that its RETH announces, and no RDMA exceeds 2 GB",
        why = "The responder refuses the write, or leaves part of the buffer stale.",
        causes = [
            "The DMA length holds one packet's or one gather entry's size, not the message's.",
            "The pad was counted as data.",
        ],
        next = "List the message's packets with show -e bth.opcode -e reth.dma_length -e 'len(payload)'.",
        spec = "Linux rxe_resp.c, check_rkey",
        context = PACKET,
    ).never(
        {
            "reth.dma_length > 2GB": "the DMA length is {reth.dma_length}, expected at most 2 GB",
            "bth.operation == ATOMIC_WRITE && reth.dma_length != 8": "the DMA length is {reth.dma_length}, expected 8",
            "bth.operation in {0x08..0x0b} && rc.written != rc.write_length":
            "the write carries {rc.written} bytes, expected the {rc.write_length} of its RETH",
        },
        when = "rc && bth.operation in {0x06, 0x08..0x0c, ATOMIC_WRITE}",
        related = ["rc.start_frame"],
        doubt = "rc.retransmit && reth || lengths_differ",
    )

def _repeats():
    rule(
        "rc.duplicate",
        "No frame is a copy of the one before it",
        severity = "info",
        why = "A copy is no sign of loss. A receiver that gets both answers the second as a duplicate.",
        causes = [
            "A mirror copies each frame as it enters and as it leaves.",
            "A bond or a loop in the fabric delivers it twice.",
        ],
        next = "Mirror one direction of each port. Leave the copies out with -Y '!rc.duplicate'.",
        context = PACKET,
    ).never(
        {
            "rc.duplicate && rc.mirrored": "the capture shows frames twice, as a mirror or a bond and its member do; each counts once",
            "rc.duplicate":
            "the frame comes again at once: the fabric or a mirror copied it, or the sender's timer is very short",
        },
        related = ["rc.previous_frame"],
        once_per = "choose(rc.mirrored, 0, frame.number)",
    )

    rule(
        "rc.retransmit-differs",
        "A PSN that is sent again is the same request",
        why = "The responder takes it for a duplicate and does not execute it, so data is lost with no error.",
        causes = [
            "The requester did not advance its PSN by the whole span of a read.",
            "A work request was changed or reused before it completed.",
        ],
        next = "Compare the two frames with show -V. If the QP was reset in between, cut the trace there.",
        spec = "Linux rxe_resp.c, check_psn",
        context = PACKET,
    ).never(
        {
            "bth.psn != origin.psn":
            "the PSN lies within the {origin.dma_length}-byte read at {origin.psn}, expected {rc.expected_psn}",
            "bth.opcode != origin.opcode": "the PSN was first sent as {origin.opcode}",
            "size != origin.length": "the payload has {size} bytes, expected {origin.length} as before",
            "reth.va != origin.va": "the address is {reth.va}, expected {origin.va} as before",
            "reth.r_key != origin.r_key": "the key is {reth.r_key}, expected {origin.r_key} as before",
            "reth.dma_length != origin.dma_length":
            "the DMA length is {reth.dma_length}, expected {origin.dma_length} as before",
            "atomic_eth.va != origin.va": "the address is {atomic_eth.va}, expected {origin.va} as before",
            "atomic_eth.r_key != origin.r_key": "the key is {atomic_eth.r_key}, expected {origin.r_key} as before",
        },
        when = "origin && !bth.response && !reread",
        related = ["origin.frame_number"],
        once_per = PER_DIRECTION_OR_SIMULATED_FRAME,
    )

    rule(
        "rc.retransmit-data",
        "A request that is sent again carries the same data",
        severity = "warning",
        why = "What the receiver ends up with depends on which try arrived.",
        causes = [
            "The application changed its buffer before the work request completed.",
            "The requester fetched the data from the wrong offset when it went back.",
        ],
        next = "Compare the two frames with show -x.",
        context = PACKET,
    ).never(
        "!rc.same_data",
        when = "origin && has(rc.same_data)",
        msg = "the resend carries other data than the first try, in frame {origin.frame_number}",
        related = ["origin.frame_number"],
        error_if = "capture.exact",
        once_per = PER_DIRECTION,
    )

    rule(
        "rc.read-retry",
        "A read that is asked for again keeps its key, and asks for the rest of its range",
        why = "The requester may get other data than it first asked for, or put it in the wrong place.",
        causes = [
            "The requester advanced the address without shortening the length, or the PSN without the address.",
            "A new read was given a PSN within an earlier one.",
        ],
        next = "Compare the two requests with show -V.",
        context = PACKET,
    ).never(
        {
            "reth.r_key != origin.r_key": "the key is {reth.r_key}, expected {origin.r_key} as before",
            "reth.va < origin.va || reth.va - origin.va + reth.dma_length > origin.dma_length":
            "{reth.dma_length} bytes at {reth.va} leave the first read's {origin.dma_length} bytes at {origin.va}",
            "reth.va != resumed_va": "the address is {reth.va}, expected {resumed_va:hex} for this PSN",
        },
        when = "reread",
        related = ["origin.frame_number"],
        once_per = ["origin.frame_number"],
    )

def judge_requests():
    _sequence()
    _sizes()
    _repeats()
