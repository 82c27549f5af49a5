"""A coverage plan for RC: operation, size, alignment, pad, wrap and kind of recovery.

    ibscript verify -s checks -s coverage/rc.star captures/
"""

ATOMICS = ["compare_swap", "fetch_add"]

messages = covergroup(
    "cover.rc.messages",
    "RC messages that succeeded",
    when = "msg.status == OK && bth.service == RC",
)

# A send or a write that lacks packets may have lost the one that tells its kind.
op = messages.point("op", bins = {
    "send": "msg.op == SEND && msg.complete && !has(msg.immediate) && !has(msg.invalidate)",
    "send_imm": "msg.op == SEND && has(msg.immediate)",
    "send_inv": "msg.op == SEND && has(msg.invalidate)",
    "write": "msg.op == WRITE && msg.complete && !has(msg.immediate)",
    "write_imm": "msg.op == WRITE && has(msg.immediate)",
    "read": "msg.op == READ",
    "compare_swap": "msg.op == COMPARE_SWAP",
    "fetch_add": "msg.op == FETCH_ADD",
    "other": "default",
})

# 256 and 4KB are the least and the greatest MTU.
size = messages.point("size", "msg.length", bins = {
    "0": 0,
    "1..3": "1..3",
    "4..256": "4..256",
    "257..4KB": "257..4KB",
    "4097..64KB": "4097..64KB",
    "over 64KB": "65537..",
})

# The responder does not look at the address of an empty transfer.
alignment = messages.point("alignment", "choose(has(atomic_eth), atomic_eth.va, reth.va) % 8", when = "msg.length > 0", bins = {
    "8 bytes": 0,
    "4 bytes": 4,
    "2 bytes": [2, 6],
    "odd": [1, 3, 5, 7],
})

# An atomic has 8 bytes, at an address that is a multiple of 8. A send has no address.
messages.cross("op by size", [op, size], ignore = {"op": ATOMICS, "size": "!4..256"})
messages.cross("op by alignment", [op, alignment], ignore = [
    {"op": ATOMICS, "alignment": "!8 bytes"},
    {"op": ["send", "send_imm", "send_inv"]},
])

packets = covergroup("cover.rc.packets", "RC packets", when = "bth.service == RC")

# Opcode 0x15 belongs to RD, and FLUSH and ATOMIC_WRITE are optional.
opcode = packets.point("opcode", "bth.operation", ignore = "RESYNC, FLUSH, ATOMIC_WRITE")
pad = packets.point("pad", "bth.pad_count")

# Only a message's last payload is padded.
packets.cross("opcode by pad", [opcode, pad], ignore = {
    "opcode": [
        "SEND_FIRST",
        "SEND_MIDDLE",
        "RDMA_WRITE_FIRST",
        "RDMA_WRITE_MIDDLE",
        "RDMA_READ_REQUEST",
        "RDMA_READ_RESPONSE_FIRST",
        "RDMA_READ_RESPONSE_MIDDLE",
        "ACKNOWLEDGE",
        "ATOMIC_ACKNOWLEDGE",
        "COMPARE_SWAP",
        "FETCH_ADD",
    ],
    "pad": "!0",
})

let(
    continues_send = "bth.operation in {SEND_MIDDLE, SEND_LAST, SEND_LAST_WITH_IMMEDIATE, SEND_LAST_WITH_INVALIDATE}",
    continues_write = "bth.operation in {RDMA_WRITE_MIDDLE, RDMA_WRITE_LAST, RDMA_WRITE_LAST_WITH_IMMEDIATE}",
)

# A connection may start at PSN 0, which is no wrap.
packets.point("wrap", when = "bth.psn == 0", bins = {
    "in a send": "continues_send",
    "in a write": "continues_write",
    "in a read": "bth.operation in {RDMA_READ_RESPONSE_MIDDLE, RDMA_READ_RESPONSE_LAST}",
    "between messages": "!bth.response && !continues_send && !continues_write && has(rc.previous_frame) && !rc.retransmit && !rc.duplicate",
})

recovery = covergroup(
    "cover.rc.recovery",
    "Losses and refusals that a resend made good",
    when = "episode.resent > 0 && has(episode.recovered_frame)",
)

kind = recovery.point("kind", bins = {
    "sequence_nak": "episode.kind in {LOST_BEFORE, LOST_AFTER} && episode.naks > 0",
    "timeout": "episode.kind == TIMEOUT || episode.kind == LOST_BEFORE && episode.naks == 0",
    "rnr_nak": "episode.kind == NOT_READY",
    "read_gap": "episode.kind == READ_GAP",
    "other": "default",
})
rounds = recovery.point("rounds", "episode.rounds", bins = {"one": 1, "several": "2.."})

# The first request concerned. A capture behind the loss does not show it.
request = recovery.point("request", "episode.opcode & 0x1f", bins = {
    "send": "0x00..0x05, 0x16, 0x17",
    "write": "0x06..0x0b",
    "read": 0x0c,
    "atomic": [0x13, 0x14],
})

recovery.cross("kind by rounds", [kind, rounds])

# Only reads and atomics have responses that can leave a gap, and they need no receive buffer.
recovery.cross("kind by request", [kind, request], ignore = [
    {"kind": "rnr_nak", "request": ["read", "atomic"]},
    {"kind": "read_gap", "request": ["send", "write"]},
])
