"""The SCSI RDMA Protocol: logins, information units and I/Os. A refused login is a finding of cm.reject."""

load("_io_cut_off.star", "cut_off")
load("_srp_channels.star", "channel_of")

srp_timeout = param("srp_timeout", 5 * s, "Longest wait for an SRP response, or for credit", unit = "ns")
param("srp_slow_timeout", 900 * s, "The same for commands that may move a tape or a whole disk", unit = "ns")
param("srp_routine", False, "Also report UNIT ATTENTION, and probes that a target does not support")

COMMAND = "{cdb.opcode} for LUN {srp_cmd.lun} (tag {srp.tag})"
MANAGEMENT = "{srp_tsk_mgmt.function} for LUN {srp_tsk_mgmt.lun} (tag {srp.tag})"

let(
    is_request = "srp && io.kind in {COMMAND, MANAGEMENT}",
    unsure = "io.doubt != NONE",
    first_cm_message = "cm && !cm.repeat && !mad_damage",
)

def request_of(p):
    """A template that names the request of an I/O."""
    if p.srp_cmd:
        return COMMAND
    return MANAGEMENT if p.srp_tsk_mgmt else "{srp.type} (tag {srp.tag})"

login = rule(
    "srp.login",
    "A login's reply repeats its tag, and grants the IU length that it asks for",
    spec = "Linux, ulp/srpt/ib_srpt.c: srpt_cm_req_recv",
    subject = "{cm.client} to {cm.service} of {cm.server}",
    why = "The initiator drops the reply, or later sends a command that overflows the target's receive buffer.",
    causes = [
        "The target did not copy the tag.",
        "The target lowered the length, where it should reject the login with IU_LENGTH_TOO_LARGE.",
    ],
    next = "Compare the two with show -V -Y 'srp_login_req || srp_login_rsp || srp_login_rej'.",
)

def check_login(p):
    channel, reply = channel_of(p), p.srp_login_rsp or p.srp_login_rej
    if not channel or None in (reply.tag, channel.tag):
        login.unknown("the capture lacks the login")
    elif reply.tag != channel.tag:
        message = "the reply has tag %s, and the login has %s" % (hex(reply.tag), hex(channel.tag))
        login.check(False, message, related = [channel.frame])
    elif p.srp_login_rej:
        login.check(True)
    elif None in (reply.max_it_iu_length, channel.asked):
        login.unknown("the capture cut the login")
    else:
        message = "the target grants IUs of {srp_login_rsp.max_it_iu_length} bytes, and the login asks for %d"
        login.check(reply.max_it_iu_length >= channel.asked, message % channel.asked, related = [channel.frame])

on("(srp_login_rsp || srp_login_rej) && first_cm_message", check_login)

let(
    fixed_length = "choose(srp.type in {CMD, TSK_MGMT}, 48, choose(srp.type in {RSP, AER_REQ}, 36, 16))",
    out_length = """choose(srp_cmd.data_out_format == DIRECT, 16,
        choose(srp_cmd.data_out_format == INDIRECT, 20 + 16 * srp_cmd.data_out_count,
        choose(srp_cmd.data_out_format == IMMEDIATE, 4, 0)))""",
    in_length = """choose(srp_cmd.data_in_format == DIRECT, 16,
        choose(srp_cmd.data_in_format == INDIRECT, 20 + 16 * srp_cmd.data_in_count, 0))""",
    immediate_length = "choose(has(srp_cmd.immediate_length), srp_cmd.immediate_length, 0)",
    command_tail = "4 * srp_cmd.additional_cdb_words + out_length + in_length + immediate_length",
    response_tail = "srp_rsp.response_valid * srp_rsp.response_length + srp_rsp.sense_valid * srp_rsp.sense_length",
    tail = """choose(srp_cmd, command_tail, choose(srp_rsp, response_tail,
        choose(srp_aer_req, srp_aer_req.sense_length, 0)))""",
    needed = "fixed_length + choose(msg.length < fixed_length, 0, tail)",
    unknown_type = "srp.type not in {TSK_MGMT, CMD, I_LOGOUT, CRED_RSP, AER_RSP, T_LOGOUT, CRED_REQ, AER_REQ, RSP}",
    unknown_format = "srp_cmd.data_out_format > 3 || srp_cmd.data_in_format > 2",
    misshapen = "unknown_type || unknown_format || msg.length < needed",
)

iu = rule(
    "srp.iu",
    "An information unit has a known type, goes the right way, fits the agreed length, and holds what it declares",
    spec = "Linux, scsi/srp.h; ulp/srpt/ib_srpt.c: srpt_handle_new_iu, srpt_get_desc_tbl",
    why = "The receiver drops it or ends the channel, or takes stale bytes for descriptors or sense data.",
    causes = [
        "The sender's work request leaves out the descriptors, the immediate data or the sense data.",
        "The initiator put more descriptors in a command than the login allows.",
        "decode_as names a connection that does not carry SRP.",
    ],
    next = "Read the unit with show -V --level message, and the lengths in the login's reply.",
).never(
    {
        "unknown_type": "SRP type {srp.type} is none that a Send may have",
        "unknown_format": (
            "SRP CMD: its buffer formats are {srp_cmd.data_out_format:dec} out and {srp_cmd.data_in_format:dec} in," +
            " expected at most 3 and 2"
        ),
        "msg.length < needed": "SRP {srp.type}: it has {msg.length:dec} bytes, and its contents need {needed}",
    },
    when = "srp && msg.complete",
    at = "msg.first_frame",
)

def breach_of_login(p, channel):
    """How an information unit departs from what its channel agreed, or None."""
    from_target, immediate = p.srp.from_target, p.srp_cmd and p.srp_cmd.immediate_length
    if from_target != p.conn.direction:
        return "it comes from the " + ("initiator" if from_target else "target")
    if p.msg.length > channel.longest[from_target]:
        return "it has {msg.length:dec} bytes, and the login allows %d" % channel.longest[from_target]
    end = channel.immediate_offset + immediate if immediate else 0
    if p.msg.length < end:
        return "it has {msg.length:dec} bytes, and its immediate data ends at %d" % end
    return None

def on_unit(p):
    channel = channel_of(p)
    breach = channel and channel.longest and breach_of_login(p, channel)
    if breach:
        iu.report("SRP {srp.type}: " + breach, at = p.msg.first_frame)

on("known(srp.type) && msg.complete && !(known(misshapen) && misshapen)", on_unit)

rule(
    "srp.credit",
    "A request is sent only while the request limit is above zero",
    spec = "Linux, ulp/srp/ib_srp.c: __srp_get_tx_iu",
    why = "The target may have no buffer for it, and then answers with RNR NAKs or ends the channel.",
    causes = [
        "The initiator does not count task management against the limit.",
        "The initiator takes each response for one credit, whatever its delta says.",
    ],
    next = "Follow the limit with show -Y io -e io.request_frame -e io.credit -e io.credit_after.",
).never(
    "io.credit <= 0",
    when = "is_request",
    msg = "the {srp.type} with tag {srp.tag} was sent with a request limit of {io.credit}",
    at = "io.request_frame",
    # The two ends disagree from now on.
    once_per = ["conn.id"],
)

rule(
    "srp.tag",
    "A tag is not reused while it is open, and each response has the tag of an open request",
    spec = "Linux, ulp/srp/ib_srp.c: srp_process_rsp",
    why = "A response completes the wrong command, or none.",
    causes = [
        "The initiator freed the tag of a command that timed out, without aborting it.",
        "The target answered a command twice, or changed the tag's byte order.",
    ],
    next = "List the tag's uses with show -Y 'srp.tag == TAG'.",
).never(
    {
        "has(io.reused_frame)": "the {srp.type} with tag {srp.tag} reuses the tag of an open request",
        "io.kind == STRAY_RESPONSE": "the response has tag {srp.tag}, which no open request has",
    },
    when = "srp && io",
    doubt = "unsure && !(capture.exact && io.doubt == MIXED_UP)",
    at = "choose(is_request, io.request_frame, io.response_frame)",
    related = ["io.reused_frame"],
)

bounds = rule(
    "srp.rdma-bounds",
    "The target writes and reads only the buffers of open commands",
    spec = "Linux, ulp/srp/ib_srp.c: srp_map_data, srp_unmap_data",
    why = "It overwrites or discloses the initiator's memory, or draws a remote access NAK that ends the channel.",
    causes = [
        "The target moved more data than the descriptor holds, or ran on from one descriptor and not to the next.",
        "The target sent the response before the last of the data.",
    ],
    next = "Compare the RETH with the descriptors of the commands before it: show -V -Y srp_cmd.",
).judges("conn.protocol == SRP && io.transfers > 0")

# Where each connection's latest stray transfer ended. The parts of one misplaced transfer follow each other in memory.
stray_ends = table(max_keys = 10000)

def on_stray(p):
    if p.matches("unsure"):
        bounds.unknown("the capture may lack the command")
        return
    continues = stray_ends.get(p.conn.id) == (p.reth.r_key, p.reth.va)
    stray_ends[p.conn.id] = (p.reth.r_key, p.reth.va + p.msg.length)
    where = "overruns the buffer of an open command" if p.io.overrun_frame else "lies in no open command's buffer"
    message = "the {msg.op} of {msg.length} bytes at {reth.va} with key {reth.r_key} " + where
    bounds.check(continues, message, at = p.io.first_frame, related = [p.io.overrun_frame])

on("conn.protocol == SRP && io.kind in {STRAY_WRITE, STRAY_READ}", on_stray)

let(
    unused_in = "srp_rsp.data_in_under * srp_rsp.data_in_residual",
    unused_out = "srp_rsp.data_out_under * srp_rsp.data_out_residual",
)

rule(
    "srp.residual",
    "A command that succeeds moves as much data as its response claims",
    severity = "warning",
    spec = "Linux, ulp/srp/ib_srp.c: srp_process_rsp",
    context = COMMAND,
    why = "The initiator takes stale memory for data, or takes data for stored that the target never read.",
    causes = [
        "The target moved less than the buffer holds, and did not flag an underflow.",
        "The target skipped a descriptor.",
    ],
    next = "Compare io.bytes_in or io.bytes_out with the descriptors and the residual: show -V --level io.",
).never(
    {
        "io.bytes_in + unused_in < srp_cmd.data_in_length": (
            "the command moved {io.bytes_in:dec} bytes, and its response claims {srp_cmd.data_in_length - unused_in}"
        ),
        "io.bytes_out + unused_out < srp_cmd.data_out_length": (
            "the command moved {io.bytes_out:dec} bytes, and its response claims {srp_cmd.data_out_length - unused_out}"
        ),
    },
    when = "srp_cmd && io.status == GOOD && !(srp_rsp.response_code != COMPLETE)",
    doubt = "unsure",
    at = "io.response_frame",
    related = ["io.request_frame"],
    error_if = "capture.exact",
)

let(
    patience = "choose(scsi_slow, param.srp_slow_timeout, param.srp_timeout)",
    overdue = "io.waited > patience",
    left_open = "io.no_response && !has(io.abort_frame)",
)

rule(
    "srp.unanswered",
    "A request is answered or aborted",
    spec = "Linux, ulp/srp/ib_srp.c: srp_abort, srp_terminate_io",
    why = "The application's I/O hangs, and then fails or is repeated on a new channel.",
    causes = [
        "The target lost the command, or the storage behind it is stuck.",
        "The target dropped a command that it could not parse.",
    ],
    next = "Read the target's log, and look for rc findings at the same time. Set the limit with -p srp_timeout.",
).never(
    {
        "left_open && overdue": (
            "the {srp.type} with tag {srp.tag} had no response after {io.waited}, and the limit is {patience}"
        ),
        "left_open && io.disconnected && has(io.overtaken_frame)": (
            "the {srp.type} with tag {srp.tag} had no response when the channel ended, though a later request had"
        ),
    },
    when = "is_request",
    doubt = "unsure",
    at = "io.request_frame",
    related = ["io.overtaken_frame"],
    once_per = ["conn.id"],
)

cut_off.never(
    "left_open && io.disconnected && !overdue && !has(io.overtaken_frame)",
    when = "srp_cmd && io",
    msg = "the " + COMMAND + " was still open when its channel ended",
    doubt = "unsure",
    at = "io.request_frame",
    once_per = ["conn.id"],
)

stall = rule(
    "srp.stall",
    "A request is answered in time, and the target leaves the initiator credit",
    severity = "warning",
    spec = "Linux, ulp/srp/ib_srp.c: __srp_get_tx_iu, srp_abort",
    why = "The application waits, and the initiator goes on to abort commands and reset the logical unit.",
    causes = [
        "The storage behind the target is slow or stuck.",
        "The target did not return the credit of a command, often an aborted one. Linux keeps one for task management.",
    ],
    next = "Read the target's log, and look for rc findings at the same time. Set the limit with -p srp_timeout.",
).judges("is_request && !overdue")

# Requests that wait at the same time are one incident.
stalled_until = table(max_keys = 10000)

def on_overdue(p):
    if p.matches("unsure"):
        stall.unknown("the capture may lack the response")
        return
    io, until = p.io, stalled_until.get(p.conn.id, -1)
    stalled_until[p.conn.id] = max(until, io.start + io.waited)
    outcome = " was answered" if io.answered else " was aborted"
    message = request_of(p) + outcome + " after {io.waited}, and the limit is {patience}"
    stall.check(io.start <= until, message, at = io.request_frame, related = [io.abort_frame, io.response_frame])

on("is_request && overdue && !left_open", on_overdue)

def stop_starving(channel):
    if channel.starving:
        channel.starving.cancel()

def start_starving(p):
    channel, frame = channel_of(p), p.io.response_frame
    if not channel or channel.ended or channel.request_limit <= 1 or channel.relieved_at >= frame:
        return
    message = p.format("the request limit has been {io.credit_after} for {param.srp_timeout}, with nothing outstanding")
    severity = "error" if capture().exact else "warning"
    stop_starving(channel)
    channel.starving = timer(srp_timeout, lambda: stall.report(message, at = frame, severity = severity))
    channel.starved_at = frame

def on_relief(p):
    channel = channel_of(p)
    if channel:
        channel.relieved_at = max(channel.relieved_at, p.msg.first_frame)
        if channel.relieved_at > channel.starved_at:
            stop_starving(channel)

on("is_request && io.credit_after <= 1 && io.outstanding == 0 && !unsure", start_starving)
on("srp.type in {CMD, CRED_REQ, AER_REQ, I_LOGOUT, T_LOGOUT}", on_relief)

let(
    routine = "sense.key == UNIT_ATTENTION || sense.key == ILLEGAL_REQUEST && cdb.opcode == MAINTENANCE_IN",
    failed = "io.status not in {GOOD, CONDITION_MET} && (param.srp_routine || !routine)",
)

abnormal = rule(
    "srp.abnormal",
    "No login is rejected, no command fails or is aborted, and the target does not end the channel",
    severity = "info",
    spec = "Linux, ulp/srp/ib_srp.c: srp_process_rsp, srp_send_tsk_mgmt",
    why = "Each is legal, but an application saw an error or a delay. Aborts, media errors and internal errors are warnings.",
    causes = [
        "The target does not know the initiator, or was shut down.",
        "The command was wrong for this logical unit, or the medium failed.",
        "A command timed out, and the initiator began to recover.",
    ],
    next = "The reason or the sense data says why; the target's log says more.",
).never(
    "srp_login_rej",
    when = "(srp_login_rsp || srp_login_rej) && first_cm_message",
    msg = "the target rejected the login: {srp_login_rej.reason}",
    subject = "{cm.client} to {cm.service} of {cm.server}",
).judges("srp && io")

def on_management(p):
    target = " of tag {srp_tsk_mgmt.task_tag}" if p.matches("srp_tsk_mgmt.function == ABORT_TASK") else ""
    outcome = "{srp_rsp.response_code}" if p.matches("known(srp_rsp.response_code)") else "no outcome seen"
    message = "{srp_tsk_mgmt.function}%s on LUN {srp_tsk_mgmt.lun}: %s" % (target, outcome)
    abnormal.report(message, at = p.io.request_frame, severity = "warning")

def on_failure(p):
    why = ": {sense.key}, {sense.code}" if p.matches("known(sense.code)") else ""
    what = COMMAND if p.srp_cmd else "the command with tag {srp.tag}"
    severity = "warning" if p.matches("io.fault in {MEDIA, INTERNAL, TIMEOUT, ABORTED}") else "info"
    message = what + " ended with {io.status}" + why
    abnormal.report(message, at = p.io.response_frame, related = [p.io.request_frame], severity = severity)

def on_logout(p):
    abnormal.report("the target logged out: {srp_t_logout.reason}", at = p.msg.first_frame)
    channel = channel_of(p)
    if channel:
        channel.ended = True

def on_disconnect(p):
    channel = channel_of(p)
    if not channel:
        return
    stop_starving(channel)
    if p.cm.sender == p.cm.server and not channel.ended:
        abnormal.report("the target ended the SRP channel", related = [channel.frame])
    channel.ended = True

on("io && srp_tsk_mgmt", on_management)
on("srp && failed", on_failure)
on("srp_t_logout", on_logout)
on("cm_dreq && first_cm_message", on_disconnect)
