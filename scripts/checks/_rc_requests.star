"""What a requester sends. The rules on sequence, size and pad cover UC too."""

REQUEST = "rc && !bth.response"
WHICH = " ({bth.opcode}, QP {bth.dest_qp}, PSN {bth.psn})"

# A fault that ends the connection, or that every packet repeats, is told once.
PER_DIRECTION = ["conn.id", "conn.direction"]

FULL = "bth.operation in {SEND_FIRST, SEND_MIDDLE, RDMA_WRITE_FIRST, RDMA_WRITE_MIDDLE, RDMA_READ_RESPONSE_FIRST, RDMA_READ_RESPONSE_MIDDLE}"
LATER_SEND = "bth.operation in {SEND_MIDDLE, SEND_LAST, SEND_LAST_WITH_IMMEDIATE, SEND_LAST_WITH_INVALIDATE}"
LATER_WRITE = "bth.operation in {RDMA_WRITE_MIDDLE, RDMA_WRITE_LAST, RDMA_WRITE_LAST_WITH_IMMEDIATE}"
LAST = """bth.operation in {SEND_LAST, SEND_LAST_WITH_IMMEDIATE, SEND_LAST_WITH_INVALIDATE, RDMA_WRITE_LAST,
    RDMA_WRITE_LAST_WITH_IMMEDIATE, RDMA_READ_RESPONSE_LAST}"""
EMPTY = "bth.operation in {RDMA_READ_REQUEST, ACKNOWLEDGE, ATOMIC_ACKNOWLEDGE, COMPARE_SWAP, FETCH_ADD, FLUSH}"
REREAD = "bth.operation == RDMA_READ_REQUEST && origin.operation == RDMA_READ_REQUEST"

def _shapes():
    rule(
        "rc.opcode-sequence",
        "A message is an ONLY, or a FIRST, MIDDLEs and a LAST of one kind",
        why = "The responder answers with NAK 1 (invalid request), and the connection ends.",
        causes = [
            "The sender's segmentation lost its place, as after a resend that began in mid-message.",
            "Two work requests were interleaved on one QP.",
        ],
        next = "List the packets before it with show -Y 'conn.id == N'.",
    ).never(
        {
            LATER_SEND + " && rc.open_op != SEND": "the PSN before leaves {rc.open_op} open, expected SEND" + WHICH,
            LATER_WRITE + " && rc.open_op != WRITE": "the PSN before leaves {rc.open_op} open, expected WRITE" + WHICH,
            "!(%s) && !(%s) && rc.open_op != NO_MESSAGE" % (LATER_SEND, LATER_WRITE): "a message starts inside a {rc.open_op}, expected a MIDDLE or LAST" + WHICH,
        },
        when = REQUEST,
        related = ["rc.previous_frame"],
        once_per = PER_DIRECTION,
    )

    rule(
        "rc.payload-size",
        "A payload has the size that its opcode and the path MTU call for",
        why = "The receiver refuses the packet as an invalid request, or drops it, and the connection ends.",
        causes = [
            "The two ends were given different path MTUs.",
            "The sender cuts packets at the Ethernet MTU or at a buffer's end, not at the path MTU.",
        ],
        next = "Compare path_mtu on the two QPs. If the MTU was inferred wrongly, state it with --mtu.",
    ).never(
        {
            EMPTY + " && payload": "the packet has {len(payload)} bytes of payload, expected none" + WHICH,
            FULL + " && len(payload) != conn.mtu && bth.pad_count == 0": "the payload has {len(payload)} bytes, expected the path MTU of {conn.mtu}" + WHICH,
            FULL + " && len(payload) not in {256, 512, 1024, 2048, 4096} && bth.pad_count == 0": "the payload has {len(payload)} bytes, expected a path MTU: 256, 512, 1024, 2048 or 4096" + WHICH,
            LAST + " && len(payload) == 0": "the last packet of a message is empty, expected at least 1 byte" + WHICH,
            "len(payload) > 4096": "the payload has {len(payload)} bytes, expected at most 4096" + WHICH,
            "len(payload) > 256 && len(payload) > conn.mtu": "the payload has {len(payload)} bytes, expected at most the path MTU of {conn.mtu}" + WHICH,
        },
        when = "rc",
        once_per = PER_DIRECTION,
    )

    rule(
        "rc.pad",
        "Only a message's last packet is padded, and then to a multiple of four bytes",
        why = "The receiver counts the wrong number of bytes, or refuses the packet.",
        causes = ["The sender sets PadCnt without adding the bytes, or the reverse.", "The last packet's PadCnt is copied to all."],
        next = "Look at the packet's end with show -V -x.",
    ).never(
        {
            FULL + " && bth.pad_count != 0": "the pad count is {bth.pad_count}, expected 0" + WHICH,
            "transport.length % 4 != 0 && (len(payload) + bth.pad_count) % 4 != 0": "{len(payload)} bytes have a pad of {bth.pad_count}, expected {(4 - len(payload) % 4) % 4}" + WHICH,
        },
        when = "rc",
        once_per = PER_DIRECTION,
    )

    rule(
        "rc.write-length",
        "A write carries the bytes that its RETH announces, and no RDMA exceeds 2 GB",
        why = "The responder refuses the write, or leaves part of the buffer stale.",
        causes = ["The DMA length holds one packet's or one gather entry's size, not the message's.", "The pad was counted as data."],
        next = "List the message's packets with show -e bth.opcode -e reth.dma_length -e 'len(payload)'.",
    ).never(
        {
            "reth.dma_length > 0x80000000 && bth.operation != FLUSH": "the DMA length is {reth.dma_length}, expected at most 2 GB" + WHICH,
            "bth.operation in {0x08..0x0b} && rc.written != rc.write_length": "the write carries {rc.written} bytes, expected the {rc.write_length} of its RETH" + WHICH,
        },
        when = "rc && bth.operation in {0x06, 0x08..0x0c}",
        doubt = "rc.retransmit && reth",
    )

def _repeats():
    rule(
        "rc.duplicate",
        "No frame is a copy of the one before it",
        severity = "info",
        why = "The sender did not repeat it, so it is no sign of loss. A receiver that gets both answers the second as a duplicate.",
        causes = ["A mirror copies each frame as it enters and as it leaves.", "A bond or a loop in the fabric delivers it twice."],
        next = "Mirror one direction of each port. Leave the copies out with -Y '!rc.duplicate'.",
    ).never("rc.duplicate", msg = "the fabric or the mirror copied this frame" + WHICH, related = ["rc.previous_frame"])

    rule(
        "rc.retransmit-differs",
        "A PSN that is sent again is the same request",
        why = "The responder takes it for a duplicate and does not execute it, so data is lost with no error.",
        causes = [
            "The requester did not advance its PSN by the whole span of a read.",
            "A work request was changed or reused before it completed.",
        ],
        next = "Compare the two frames with show -V. If the QP was reset in between, cut the trace there.",
    ).never(
        {
            "bth.psn != origin.psn": "the PSN lies within the read at PSN {origin.psn} of {origin.dma_length} bytes, expected {rc.expected_psn}" + WHICH,
            "bth.opcode != origin.opcode": "the PSN was first sent as {origin.opcode}" + WHICH,
            "len(payload) != origin.length": "the payload has {len(payload)} bytes, expected {origin.length} as before" + WHICH,
            "reth.va != origin.va || reth.r_key != origin.r_key || reth.dma_length != origin.dma_length": "the RETH has address {reth.va}, key {reth.r_key} and length {reth.dma_length}, expected {origin.va}, {origin.r_key} and {origin.dma_length} as before" + WHICH,
            "atomic_eth.va != origin.va || atomic_eth.r_key != origin.r_key": "the AtomicETH has address {atomic_eth.va} and key {atomic_eth.r_key}, expected {origin.va} and {origin.r_key} as before" + WHICH,
        },
        when = "origin && !bth.response && !(%s)" % REREAD,
        related = ["origin.frame_number"],
        once_per = PER_DIRECTION,
    )

    rule(
        "rc.read-retry",
        "A read that is asked for again keeps its key and stays within its range",
        why = "The responder may answer from what it saved of the first request, so the requester gets other data than it asked for.",
        causes = ["The requester advanced the address without shortening the length.", "A new read was given a PSN within an earlier one."],
        next = "Compare the two requests with show -V.",
    ).never(
        {
            "reth.r_key != origin.r_key": "the key is {reth.r_key}, expected {origin.r_key} as before" + WHICH,
            "reth.va < origin.va || reth.va - origin.va + reth.dma_length > origin.dma_length": "{reth.dma_length} bytes at {reth.va} leave the {origin.dma_length} bytes at {origin.va} that were first asked for" + WHICH,
        },
        when = REREAD,
        related = ["origin.frame_number"],
        once_per = ["origin.frame_number"],
    )

def judge_requests():
    _shapes()
    _repeats()
