"""NVMe over Fabrics: capsules, Connect and the keep-alive. The rules of io.star judge its commands."""

load("_hosts.star", "hosts")
load("_nvme_keep_alive.star", "judge_keep_alive")

judge_keep_alive()

rule(
    "nvme.capsule",
    "A capsule is a completion of 16 bytes or a command of at least 64, and holds the data that it declares",
    spec = "Linux, nvme/target/rdma.c: nvmet_rdma_recv_done, nvmet_rdma_map_sgl_inline",
    why = "The receiver ends the connection or fails the command, or takes stale bytes for data.",
    causes = [
        "The sender's work request has a wrong length, or leaves out a buffer.",
        "decode_as names a connection that does not carry NVMe.",
    ],
    next = "Read the capsule with show -V --level message.",
).never(
    {
        "msg.length != 16 && msg.length < 64": "a capsule has {msg.length:dec} bytes",
        "nvme_in_capsule.offset > len(nvme_cmd.data) || nvme_data_start + nvme_in_capsule.length > len(nvme_cmd.data)": (
            "command {nvme_cmd.cid} names {nvme_in_capsule.length} bytes at offset {nvme_data_start:dec}," +
            " but carries {len(nvme_cmd.data)}"
        ),
    },
    # Naming a header, and not conn.protocol, spares other connections from having their messages put together.
    when = "nvme_queue && msg.op == SEND && msg.complete",
    at = "msg.first_frame",
)

rule(
    "nvme.connect-first",
    "A queue's first command is Connect",
    spec = "Linux, nvme/target/core.c: nvmet_req_init",
    why = "The queue belongs to no controller yet, so the command fails.",
    causes = ["After a reconnect, the host sent a command that had been waiting."],
    next = "List the queue's commands with show -Y 'nvme_cmd && conn.id == N'.",
).always(
    # Only a packet says that it is the first, so this reads the opcode and the Fabrics type from its payload.
    "payload[0] == 0x7f && payload[4] == nvme_fabrics_type.CONNECT",
    when = "conn.protocol == NVME && rc.first && conn.direction == 0 && bth.psn == conn.start_psn && len(payload) >= 64",
    msg = "the queue's first command has opcode 0x{payload[0]:hex}, and is not Connect",
    related = ["conn.handshake_frame"],
)

connect = rule(
    "nvme.connect",
    "A Connect command is not refused, unless a later one makes it good",
    spec = "Linux, nvme/host/fabrics.c: nvmf_log_connect_error",
    why = "The queue is not made, so the host cannot reach the storage. A refusal by the CM is a finding of cm.reject.",
    causes = [
        "INVALID_HOST: the subsystem does not allow the host's NQN.",
        "INVALID_PARAMETERS: the target has no such subsystem or controller, or the queue's size or ID is wrong.",
        "CONTROLLER_BUSY: the subsystem has no room for another controller.",
    ],
    next = "Read the command and its data with show -V -Y 'io && nvme_connect', and the target's log.",
).judges("io && nvme_connect && nvme_cqe")

def report_refusal(refusal, severity = "error", outcome = "the capture shows no later Connect that succeeded", later = None):
    p = refusal.last
    client, server = hosts(p)
    times = " %d times" % refusal.times if refusal.times > 1 else ""
    whom = " of {nvme_connect_data.host} to {nvme_connect_data.subsystem}" if p.matches("known(nvme_connect_data.host)") else ""
    connect.report(
        "%s refuses the Connect%s from %s for queue {nvme_connect.qid}%s: {io.outcome}; %s" % (server, whom, client, times, outcome),
        at = p,
        related = [p.io.request_frame, later],
        severity = severity,
        subject = "%s to %s, {io.outcome}" % (client, server),
    )

refusals = table(max_keys = 1000, on_drop = lambda _, refusal: report_refusal(refusal))

def queue_of(p):
    return hosts(p), p.get("nvme_connect_data.subsystem"), p.get("nvme_connect_data.host"), p.nvme_connect.qid

def on_refusal(p):
    refusal = refusals.setdefault(queue_of(p), state(times = 0, last = None))
    refusal.times += 1
    refusal.last = p

def on_acceptance(p):
    refusal = refusals.pop(queue_of(p), None)
    if refusal:
        report_refusal(refusal, "warning", "a later Connect succeeded", p.io.response_frame)

def report_refusals():
    for refusal in refusals.values():
        report_refusal(refusal)

on("nvme_connect && io.failed", on_refusal)
on("nvme_connect && nvme_cqe && !io.failed", on_acceptance)
on_finish(report_refusals)
