"""Storage commands of any protocol whose decoder declares them as I/Os. SRP has most of these rules in srp.star."""

load("_io_cut_off.star", "cut_off")

param("io_timeout", 30 * s, "Longest wait for a storage command's response; SRP has srp_timeout", unit = "ns")
param("io_stall", 5 * s, "A storage command that takes longer draws a warning", unit = "ns")
param("io_overtaken", 100 * ms, "At a disconnect, a command is lost if it is this old and a later one was answered", unit = "ns")

COMMAND = "{io.protocol} {io_name} (tag {io.tag})"
TRANSFER = "the {msg.op} of {msg.length} bytes at {reth.va} with key {reth.r_key}"

let(
    # A declaration need not set these.
    io_name = "choose(has(io.name), io.name, 'request')",
    io_outcome = "choose(has(io.outcome), io.outcome, 'a failure')",
    shared = "io.protocol != SRP",
    is_request = "shared && has(io.request_frame)",
    unsure = "io.doubt != NONE",
    # Descriptors that were cut off hide no message.
    may_lack_messages = "io.doubt not in {NONE, UNKNOWN_BUFFER}",
    # nvme.keep-alive judges these by the timeout that the host asked for.
    keep_alive = "nvme_cmd.admin_opcode == KEEP_ALIVE",
    timed = "is_request && !io.endless && !(keep_alive && known(nvme_queue.keep_alive) && nvme_queue.keep_alive > 0)",
    limit = "choose(known(io.timeout), io.timeout, param.io_timeout)",
    stall_limit = "choose(known(io.timeout), io.timeout, min(param.io_stall, param.io_timeout))",
    left_open = "io.no_response && !has(io.abort_frame)",
    overdue = "left_open && io.waited > limit",
    passed_over = "left_open && io.disconnected && has(io.overtaken_frame) && io.waited > param.io_overtaken && !known(io.timeout)",
)

rule(
    "io.unanswered",
    "A command is answered or aborted",
    spec = "Linux, nvme/host/rdma.c: nvme_rdma_timeout; scsi/scsi_error.c: scsi_timeout",
    subject = "{io.protocol} {io_name}",
    why = "The application's I/O hangs, and then fails or is repeated on a new connection.",
    causes = [
        "The target lost the command, or the storage behind it is stuck.",
        "The target dropped a command that it could not parse.",
    ],
    next = "Read the target's log, and look for rc findings at the same time. Set the limit with -p io_timeout.",
).never(
    {
        "overdue": "the " + COMMAND + " had no response after {io.waited}, and the limit is {limit}",
        "passed_over": "the " + COMMAND + " had no response when the connection ended {io.waited} later, though a later command had",
    },
    when = "timed",
    doubt = "may_lack_messages",
    at = "io.request_frame",
    related = ["io.overtaken_frame"],
    once_per = ["conn.id"],
)

rule(
    "io.tag",
    "A tag is not reused while it is open, and each response has the tag of an open request",
    spec = "Linux, nvme/host/nvme.h: nvme_find_rq; scsi/libiscsi.c: iscsi_itt_to_ctask",
    subject = "{io.protocol}",
    why = "A response completes the wrong command, or none.",
    causes = [
        "The host freed the tag of a command that timed out, without aborting it.",
        "The target answered a command twice, or changed the tag's byte order.",
    ],
    next = "List the tag's uses with show -Y 'io.tag == TAG'.",
).never(
    {
        "has(io.reused_frame)": "the " + COMMAND + " reuses the tag of an open request",
        "io.kind == STRAY_RESPONSE": "the {io.protocol} response has tag {io.tag}, which no open request has",
    },
    when = "shared",
    doubt = "may_lack_messages && !(capture.exact && io.doubt == MIXED_UP)",
    at = "choose(is_request, io.request_frame, io.response_frame)",
    related = ["io.reused_frame"],
)

rule(
    "io.credit",
    "A command is sent only while its queue has room, or its sender has credit",
    spec = "NVMe over Fabrics: SQSIZE of Connect; RFC 8166, 3.3.1; RFC 7143, 4.2.2.1",
    subject = "{io.protocol}",
    why = "The target may have no buffer for it, and then answers with RNR NAKs, drops it or ends the connection.",
    causes = [
        "The host went by the size that it asked for, and not by the one that was agreed.",
        "The host took a command that timed out for finished.",
    ],
    next = "Follow the queue with show -Y io -e io.request_frame -e io.depth -e io.credit.",
).never(
    "io.credit <= 0",
    when = "is_request",
    msg = "the " + COMMAND + " was sent with no room or credit left, and {io.depth} requests open",
    at = "io.request_frame",
    once_per = ["conn.id"],
)

bounds = rule(
    "io.rdma-bounds",
    "The target writes and reads only the buffers of open commands, each in its own direction",
    spec = "Linux, nvme/host/rdma.c: nvme_rdma_map_data, nvme_rdma_unmap_data; RFC 8166, 3.4",
    why = "It overwrites or discloses the host's memory, or draws a remote access NAK that ends the connection.",
    causes = [
        "The target moved more data than the buffer holds, or used another command's address or key.",
        "The target sent the response before the last of the data.",
    ],
    next = "Compare the RETH with the buffers of the commands before it: show -V -Y io.",
).judges("shared && io.transfers > 0")

STRAY = enum("io.stray")
STRAYS = {
    STRAY.OUTSIDE: " lies in no open command's buffer",
    STRAY.OVERRUN: " overruns the buffer of an open command",
    STRAY.WRONG_DIRECTION: " goes the wrong way for its command's buffer",
    STRAY.AFTER_COMPLETION: " comes after its command's response",
}

# Where each connection's latest stray transfer ended. The parts of one misplaced transfer follow each other in memory.
stray_ends = table(max_keys = 10000)

def on_stray(p):
    # A buffer that is known is not that of a command from before the capture.
    if p.matches("unsure && !(io.doubt == LATE_START && has(io.command_frame))"):
        bounds.unknown("the capture may lack the command")
        return
    continues = stray_ends.get(p.conn.id) == (p.reth.r_key, p.reth.va)
    stray_ends[p.conn.id] = (p.reth.r_key, p.reth.va + p.msg.length)
    bounds.check(
        continues,
        TRANSFER + STRAYS[p.io.stray],
        at = p.io.first_frame,
        related = [p.io.command_frame],
        subject = "{io.protocol} {msg.op}, {io.stray}",
    )

on("shared && io.kind in {STRAY_WRITE, STRAY_READ}", on_stray)

rule(
    "io.residual",
    "A command that succeeds has moved all the data that its response claims",
    spec = "Linux, nvme/target/rdma.c: nvmet_rdma_queue_response; RFC 8166, 3.4.6; RFC 7143, 11.4.5",
    subject = "{io.protocol} {io_name}",
    why = "The host takes stale memory for data, or takes data for stored that the target never read.",
    causes = [
        "The target skipped a buffer, or stopped at its own limit on a transfer.",
        "The target reported success after a transfer had failed.",
    ],
    next = "Compare io.bytes_in and io.bytes_out with io.claimed_in and io.claimed_out: show -V -Y io.",
).never(
    {
        "io.bytes_in < io.claimed_in": (
            "the " + COMMAND + " succeeded, but the target sent {io.bytes_in:dec} of its {io.claimed_in:dec} bytes"
        ),
        "io.bytes_out < io.claimed_out": (
            "the " + COMMAND + " succeeded, but the target got {io.bytes_out:dec} of its {io.claimed_out:dec} bytes"
        ),
    },
    when = "is_request && has(io.response_frame) && !io.failed",
    doubt = "unsure",
    at = "io.response_frame",
    related = ["io.request_frame"],
)

rule(
    "io.invalidate",
    "A response invalidates only a key of its own command",
    spec = "Linux, nvme/host/rdma.c: nvme_rdma_process_nvme_rsp; RFC 8797, 4.1",
    subject = "{io.protocol} {io_name}",
    why = "Another command loses its buffer, and this one's stays open to the target. Linux ends the connection.",
    causes = ["The target kept the key of an earlier command, or changed the key's byte order."],
    next = "Compare io.invalidated with the command's keys: show -V -Y io.",
).never(
    "io.foreign_key",
    when = "is_request && has(io.invalidated)",
    msg = "the response to the " + COMMAND + " invalidates key {io.invalidated}, which that command did not offer",
    doubt = "unsure",
    at = "io.response_frame",
    related = ["io.request_frame"],
)

stall = rule(
    "io.stall",
    "A command is answered in time",
    severity = "warning",
    spec = "Linux, nvme/host/rdma.c: nvme_rdma_timeout; scsi/scsi_error.c: scsi_timeout",
    subject = "{io.protocol} {io_name}",
    why = "The application waits, and the host goes on to abort commands or to reconnect.",
    causes = ["The storage behind the target is slow or stuck.", "The fabric lost packets, and recovery took long."],
    next = "Split the time with stats, and read the target's log. Set the limit with -p io_stall.",
).judges("timed && io.waited <= stall_limit")

# Requests that wait at the same time are one incident.
stalled_until = table(max_keys = 10000)

def on_stall(p):
    # Where the capture lacks messages, a late response may be that of a later command with the same tag.
    if p.matches("may_lack_messages"):
        stall.unknown("the capture may lack the response")
        return
    io, until = p.io, stalled_until.get(p.conn.id, -1)
    stalled_until[p.conn.id] = max(until, io.start + io.waited)
    outcome = "was answered" if io.answered else "was aborted" if io.abort_frame else "was still open"
    message = "the %s %s after {io.waited}, and the limit is {stall_limit}" % (COMMAND, outcome)
    stall.check(io.start <= until, message, at = io.request_frame, related = [io.abort_frame, io.response_frame])

on("timed && io.waited > stall_limit && !overdue && !passed_over", on_stall)

ENDED = "the " + COMMAND + " ended with {io_outcome}"
OUTCOME = "{io.protocol} {io_name}, {io_outcome}"

stall.never("io.fault == TIMEOUT", when = "is_request && io.fault == TIMEOUT", msg = ENDED, subject = OUTCOME, at = "io.response_frame")

rule(
    "io.device-error",
    "No command ends in a media error or an internal error",
    severity = "warning",
    subject = OUTCOME,
    why = "The command was in order, and the target could not carry it out. Data may be lost.",
    causes = [
        "The medium or the device behind the target failed.",
        "Linux's NVMe target also answers a read past the end of a namespace so.",
    ],
    next = "Read the target's log, and the device's health log.",
).never(
    "io.fault in {MEDIA, INTERNAL}",
    when = "is_request && has(io.response_frame)",
    msg = ENDED,
    at = "io.response_frame",
    related = ["io.request_frame"],
)

rule(
    "io.abort",
    "No command is aborted",
    severity = "warning",
    subject = "{io.protocol} {io_name}",
    why = "A host aborts a command that has timed out, and a target those that it can no longer carry out.",
    causes = ["The storage behind the target is slow or stuck.", "A queue, a logical unit or the target was reset."],
    next = "Look for io.stall and rc findings just before it, and read the host's log.",
).never(
    {
        "nvme_abort": "the host aborts command {nvme_abort.cid} of NVMe queue {nvme_abort.qid}",
        "io.kind == MANAGEMENT": "the host sends " + COMMAND,
        "io.fault == ABORTED": ENDED,
    },
    when = "is_request",
    at = "choose(io.fault == ABORTED, io.response_frame, io.request_frame)",
)

cut_off.never(
    "left_open && io.disconnected && !passed_over && io.waited <= stall_limit",
    when = "shared && io.kind == COMMAND && !io.endless && !keep_alive",
    msg = "the " + COMMAND + " was still open when its connection ended",
    doubt = "may_lack_messages",
    at = "io.request_frame",
    once_per = ["conn.id"],
)

rule(
    "io.refused",
    "Commands succeed",
    severity = "info",
    subject = OUTCOME,
    why = "A refusal is legal and common, but may be the first sign of trouble. Each kind is listed once for a connection.",
    causes = ["The host probes for an optional feature, or for a file that is not there.", "A wrong namespace, unit or range."],
    next = "List them all with show -Y io.failed.",
).never(
    "io.failed && (io.fault == REFUSED || !has(io.fault))",
    when = "shared && io.kind == COMMAND && has(io.response_frame)",
    msg = ENDED,
    at = "io.response_frame",
    related = ["io.request_frame"],
    once_per = ["conn.id", "io.name", "io.outcome"],
)
