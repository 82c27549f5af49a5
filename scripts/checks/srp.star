"""The SCSI RDMA Protocol: logins, information units and I/Os."""

load("_srp_channels.star", "REMEMBERED", "channel_of", "on_disconnect", "on_login_reply")

srp_timeout = param("srp_timeout", 5 * s, "Longest wait for an SRP response, or for credit")
srp_slow_timeout = param("srp_slow_timeout", 900 * s, "The same for commands that may move a tape or a whole disk")
srp_routine = param("srp_routine", False, "Also report UNIT ATTENTION, and probes that a target does not support")

WHAT = "{cdb.opcode} for LUN {srp_cmd.lun} (tag {srp.tag})"
SURE = "io.doubt == NONE"
UNSURE = "the capture may lack a part of the exchange"

def judge(rule, when, fault, report, sure = SURE):
    """Calls `report` for each event that meets `when` and `fault`. Unless it is `sure`, that counts as unknown."""
    on("%s && (%s)" % (when, fault), lambda p: report(p) if p.matches(sure) else rule.unknown(UNSURE))

    # This reports nothing. It counts each event as judged, or as unknown if the capture lacks what the fault reads.
    rule.always("(%s) || !(%s)" % (fault, fault), when = "%s && !((%s) && !(%s))" % (when, fault, sure))

def request_of(p):
    return p.format(WHAT if p.srp_cmd else "{srp.type} (tag {srp.tag})")

login = rule(
    "srp.login",
    "A login's reply repeats its tag, and grants the IU length that it asks for",
    why = "The initiator drops the reply, or later sends a command that overflows the target's receive buffer.",
    causes = [
        "The target did not copy the tag.",
        "The target lowered the length, where it should reject the login with IU_LENGTH_TOO_LARGE.",
    ],
    next = "Compare the two with show -V -Y 'srp_login_req || srp_login_rsp || srp_login_rej'.",
)

def check_login(p, channel):
    reply = p.srp_login_rsp or p.srp_login_rej
    if not channel or None in (reply.tag, channel.tag):
        login.unknown("the capture lacks the login")
        return
    if reply.tag != channel.tag:
        fault = "the reply has tag %s, and the login has %s" % (hex(reply.tag), hex(channel.tag))
    elif p.srp_login_rsp and reply.max_it_iu_length < channel.asked:
        fault = "the target grants IUs of %d bytes, and the login asks for %d" % (reply.max_it_iu_length, channel.asked)
    else:
        fault = None
    login.check(not fault, fault or "", related = [channel.frame])

on_login_reply(check_login)

iu = rule(
    "srp.iu",
    "An information unit goes the right way, fits the negotiated length, and holds what it declares",
    why = "The receiver ends the channel, or takes stale bytes for descriptors or sense data.",
    causes = [
        "The sender's work request leaves out the descriptors, the immediate data or the sense data.",
        "The initiator put more descriptors in a command than the login allows.",
        "decode_as names a connection that does not carry SRP.",
    ],
    next = "Read the unit with show -V --level message, and the lengths in the login's reply.",
)

# The bytes that describe a buffer: none, direct, indirect or immediate.
def described(way):
    return "choose({0}_format == DIRECT, 16, choose({0}_format == INDIRECT, 20 + 16 * {0}_count, choose({0}_format == IMMEDIATE, 4, 0)))".format("srp_cmd.data_" + way)

FIXED = "choose(srp.type in {CMD, TSK_MGMT}, 48, choose(srp.type in {RSP, AER_REQ}, 36, 16))"
NEEDED = """choose(msg.length < %s, %s,
    choose(srp_cmd, 48 + 4 * srp_cmd.additional_cdb_words + %s + %s + choose(has(srp_cmd.immediate_length), srp_cmd.immediate_length, 0),
    choose(srp_rsp, 36 + srp_rsp.response_valid * srp_rsp.response_length + srp_rsp.sense_valid * srp_rsp.sense_length,
    choose(srp_aer_req, 36 + srp_aer_req.sense_length, 16))))""" % (FIXED, FIXED, described("out"), described("in"))

def unit_fault(p, needed):
    length, from_target = p.msg.length, p.srp.from_target
    if length < (needed or 0):
        return "it has %d bytes, and its contents need %d" % (length, needed)
    channel = channel_of(p)
    if not channel or from_target == None:
        return None
    if from_target != p.conn.direction:
        return "it comes from the " + ("initiator" if from_target else "target")
    if length > channel.longest[from_target]:
        return "it has %d bytes, and the login allows %d" % (length, channel.longest[from_target])
    if p.srp_cmd and p.srp_cmd.immediate_length and length < channel.immediate_offset + p.srp_cmd.immediate_length:
        return "it has %d bytes, and its immediate data ends at %d" % (length, channel.immediate_offset + p.srp_cmd.immediate_length)
    return None

def check_unit(p):
    needed = p.get(NEEDED)
    fault = unit_fault(p, needed)
    if not fault and needed == None:
        iu.unknown("the capture cut the information unit")
    else:
        iu.check(not fault, "SRP {srp.type}: " + fault if fault else "", at = p.msg.first_frame)

on("srp && msg.complete", check_unit)

credit = rule(
    "srp.credit",
    "A request is sent only while the request limit is above zero",
    why = "The target may have no buffer for it, and then answers with RNR NAKs or ends the channel.",
    causes = [
        "The initiator does not count task management against the limit.",
        "The initiator takes each response for one credit, whatever its delta says.",
    ],
    next = "Follow the limit with show -Y io -e io.request_frame -e io.credit -e io.credit_after.",
)

overdrawn = set()

def report_credit(p):
    # The two ends disagree from now on, so a channel gets one finding.
    if p.conn.id not in overdrawn:
        if len(overdrawn) >= REMEMBERED:
            overdrawn.clear()
        overdrawn.add(p.conn.id)
        credit.report(request_of(p) + " was sent with a request limit of {io.credit}", at = p.io.request_frame)

REQUEST = "srp && io.kind in {COMMAND, MANAGEMENT}"
judge(credit, REQUEST, "io.credit <= 0", report_credit, sure = "true")

tag = rule(
    "srp.tag",
    "A tag is not reused while it is open, and each response has the tag of an open request",
    why = "A response completes the wrong command, or none.",
    causes = [
        "The initiator freed the tag of a command that timed out, without aborting it.",
        "The target answered a command twice, or changed the tag's byte order.",
    ],
    next = "List the tag's uses with show -Y 'srp.tag == TAG'.",
)

def report_tag(p):
    if p.io.reused_frame:
        tag.report(request_of(p) + " reuses the tag of an open request", at = p.io.request_frame, related = [p.io.reused_frame])
    else:
        tag.report("the response has tag {srp.tag}, which no open request has", at = p.io.response_frame)

judge(tag, "srp && io", "has(io.reused_frame) || io.kind == STRAY_RESPONSE", report_tag)

bounds = rule(
    "srp.rdma-bounds",
    "The target writes and reads only the buffers of open commands",
    why = "It overwrites or discloses other memory of the initiator, or draws a remote access NAK that ends the channel.",
    causes = [
        "The target moved more data than the descriptor holds, or ran on from one descriptor instead of starting the next.",
        "The target sent the response before the last of the data.",
    ],
    next = "Compare the RETH with the descriptors of the commands before it: show -V -Y srp_cmd.",
)

last_stray = state(conn = None, key = None, end = None)

def report_stray(p):
    # The parts of one misplaced transfer follow each other in memory.
    if (p.conn.id, p.reth.r_key, p.reth.va) != (last_stray.conn, last_stray.key, last_stray.end):
        where = "overruns the buffer of an open command" if p.io.overrun_frame else "lies in no open command's buffer"
        related = [p.io.overrun_frame] if p.io.overrun_frame else []
        bounds.report("the {msg.op} of {msg.length} bytes at {reth.va} with key {reth.r_key} " + where, at = p.io.first_frame, related = related)
    last_stray.conn, last_stray.key, last_stray.end = p.conn.id, p.reth.r_key, p.reth.va + p.msg.length

STRAY = "io.kind in {STRAY_WRITE, STRAY_READ}"
judge(bounds, "conn.protocol == SRP && (io.transfers > 0 || %s)" % STRAY, STRAY, report_stray)

residual = rule(
    "srp.residual",
    "A command that succeeds moves as much data as its response claims",
    severity = "warning",
    why = "The initiator takes stale memory for data, or takes data for stored that the target never read.",
    causes = ["The target moved less than the buffer holds, and did not flag an underflow.", "The target skipped a descriptor."],
    next = "Compare io.bytes_in or io.bytes_out with the descriptors and the residual: show -V --level io.",
)

def claimed(way):
    return "srp_cmd.data_{0}_length - srp_rsp.data_{0}_under * srp_rsp.data_{0}_residual".format(way)

def short(way):
    return "io.bytes_{0} + srp_rsp.data_{0}_under * srp_rsp.data_{0}_residual < srp_cmd.data_{0}_length".format(way)

def report_residual(p):
    way = "in" if p.matches(short("in")) else "out"
    message = WHAT + " moved {io.bytes_%s} bytes, and its response claims {%s}" % (way, claimed(way))
    residual.report(message, at = p.io.response_frame, related = [p.io.request_frame])

SUCCEEDED = "srp_cmd && io.status == GOOD && !(srp_rsp.response_code != COMPLETE)"
judge(residual, SUCCEEDED, short("in") + " || " + short("out"), report_residual)

stall = rule(
    "srp.stall",
    "A request is answered in time, and the target leaves the initiator credit",
    severity = "warning",
    why = "The application waits, and the initiator goes on to abort commands and reset the logical unit.",
    causes = [
        "The storage behind the target is slow or stuck.",
        "The target did not return the credit of a command, often an aborted one. Linux keeps its last credit for task management.",
    ],
    next = "Read the target's log, and look for rc findings at the same time. Set the limit with -p srp_timeout.",
)

SLOW = """cdb.opcode in {REWIND, FORMAT_UNIT, READ_6, WRITE_6, WRITE_FILEMARKS, SPACE, ERASE, START_STOP_UNIT, SEND_DIAGNOSTIC,
    SEEK_10, SYNCHRONIZE_CACHE_10, SYNCHRONIZE_CACHE_16, WRITE_BUFFER, WRITE_SAME_10, WRITE_SAME_16, UNMAP, SANITIZE,
    EXTENDED_COPY, LOCATE_16, MOVE_MEDIUM, READ_ELEMENT_STATUS}"""
LIMIT = "choose(%s, %d, %d)" % (SLOW, srp_slow_timeout, srp_timeout)
stalled_until = {}

def report_stall(p):
    # Requests that wait at the same time are one incident.
    io, until = p.io, stalled_until.get(p.conn.id, -1)
    if len(stalled_until) >= REMEMBERED:
        stalled_until.clear()
    stalled_until[p.conn.id] = max(until, io.start + io.waited)
    if io.start > until:
        outcome = "was answered after" if io.answered else "was aborted after" if io.abort_frame else "had no response after"
        related = [n for n in (io.abort_frame, io.response_frame) if n]
        stall.report("%s %s {io.waited}, and the limit is %s" % (request_of(p), outcome, duration(p.get(LIMIT))), at = io.request_frame, related = related)

judge(stall, REQUEST, "io.waited > " + LIMIT, report_stall)

def stop_starving(channel):
    if channel and channel.starving:
        channel.starving.cancel()

def start_starving(p):
    channel = channel_of(p)
    if channel and channel.request_limit > 1 and channel.relieved_at < p.io.response_frame:
        message = p.format("the request limit has been {io.credit_after} for %s, with nothing outstanding" % duration(srp_timeout))
        frame = p.io.response_frame
        stop_starving(channel)
        channel.starving, channel.starved_at = timer(srp_timeout, lambda: stall.report(message, at = frame)), frame

def on_relief(p):
    channel = channel_of(p)
    if channel:
        channel.relieved_at = max(channel.relieved_at, p.msg.first_frame)
        if channel.relieved_at > channel.starved_at:
            stop_starving(channel)

on(REQUEST + " && io.credit_after <= 1 && io.outstanding == 0 && " + SURE, start_starving)
on("srp.type in {CMD, CRED_REQ, AER_REQ, I_LOGOUT, T_LOGOUT}", on_relief)

abnormal = rule(
    "srp.abnormal",
    "No login is rejected, no command fails or is aborted, and the target does not end the channel",
    severity = "info",
    why = "Each is legal, but an application saw an error or a delay.",
    causes = [
        "The target does not know the initiator, or was shut down.",
        "The command was wrong for this logical unit, or the medium failed.",
        "A command timed out, and the initiator began to recover.",
    ],
    next = "The reason or the sense data says why; the target's log says more.",
)

ROUTINE = """sense.key == UNIT_ATTENTION
    || sense.key == ILLEGAL_REQUEST && cdb.opcode == MAINTENANCE_IN"""
FAILED = "io.status not in {GOOD, CONDITION_MET}" + ("" if srp_routine else " && !(%s)" % ROUTINE)

def report_io(p):
    if p.srp_tsk_mgmt:
        target = " of tag {srp_tsk_mgmt.task_tag}" if p.matches("srp_tsk_mgmt.function == ABORT_TASK") else ""
        outcome = "{srp_rsp.response_code}" if p.matches("known(srp_rsp.response_code)") else "no outcome seen"
        abnormal.report("{srp_tsk_mgmt.function}%s on LUN {srp_tsk_mgmt.lun}: %s" % (target, outcome), at = p.io.request_frame)
        return
    why = ": {sense.key}, {sense.code}" if p.matches("known(sense.code)") else ""
    what = WHAT if p.srp_cmd else "the command with tag {srp.tag}"
    abnormal.report(what + " ended with {io.status}" + why, at = p.io.response_frame, related = [p.io.request_frame] if p.srp_cmd else [])

judge(abnormal, "srp && io", "srp_tsk_mgmt || " + FAILED, report_io, sure = "true")

def on_rejection(p, _):
    if p.srp_login_rej:
        abnormal.report("the target rejected the login: {srp_login_rej.reason}")

def on_logout(p):
    abnormal.report("the target logged out: {srp_t_logout.reason}", at = p.msg.first_frame)
    channel = channel_of(p)
    if channel:
        channel.logged_out = True

def on_end(channel, by_target):
    stop_starving(channel)
    if by_target and not channel.logged_out:
        abnormal.report("the target ended the SRP channel", related = [channel.frame])

on_login_reply(on_rejection)
on("srp_t_logout", on_logout)
on_disconnect(on_end)
