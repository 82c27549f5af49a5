"""Loss and recovery. The tracker gathers each disturbance into an episode, and one rule tells its story."""

load(
    "_rc_recovery_rules.star",
    "ack_missing",
    "ack_timeout",
    "ack_unsent",
    "ack_wait",
    "capture_gap",
    "gap_connections",
    "go_back_n",
    "nak_fatal",
    "nak_reaction",
    "nak_sequence",
    "psn_gap",
    "read_gap",
    "reorder",
    "retransmit",
    "retry_exhausted",
    "rnr",
    "timeout",
    "timeout_floor",
)
load("_stories.star", "plural", "psns", "recovery", "tell", "verb")

KIND = enum("episode.kind")
READ_REQUEST = 0x0c

gaps = {}  # by connection
totals = state(naks = 0, rnr_naks = 0, resent = 0)

def note_gap(p, what):
    """Adds to the one finding that a connection's capture gaps get."""
    e = p.episode
    key = p.conn.id if p.conn.id in gaps or len(gaps) < gap_connections else None
    if key not in gaps:
        gaps[key] = state(first = p, story = "%s %s" % (psns(e), what), count = 0, psns = 0, frames = [])
    gap = gaps[key]
    gap.count += 1
    gap.psns += e.count
    if e.first_frame < gap.first.episode.first_frame:
        gap.first, gap.story = p, "%s %s" % (psns(e), what)
    if len(gap.frames) < 8:
        gap.frames.append(e.first_frame)

def on_gap(p):
    e = p.episode
    if p.conn.lossless:
        tell(psn_gap, p, "%s %s lost before the tap; %s" % (psns(e), verb(e, "was", "were"), recovery(e)))
    else:
        psn_gap.unknown("no response shows whether the fabric or the capture lost a request")
        note_gap(p, verb(e, "is", "are") + " missing, and no response shows whether the fabric or the capture is to blame")

def on_not_captured(p):
    e = p.episode
    if not p.conn.lossless or p.conn.provisional:
        ack_unsent.unknown("the capture is not declared lossless")
        note_gap(p, verb(e, "was", "were") + " acknowledged but not captured")
    elif e.unsent and e.silence < p.conn.skew:
        ack_unsent.unknown("the trace ends within the skew, so the request may have been recorded next")
    else:
        tell(ack_unsent, p, "%s %s acknowledged but never sent" % (psns(e), verb(e, "is", "are")))

def on_lost_before(p):
    e = p.episode
    how = verb(e, "was", "were") + (" lost" if e.naks or p.conn.lossless else " probably lost") + " before the tap"
    if e.late_frame:
        how = "came late, in frame %d" % e.late_frame
    elif e.request_frame:
        how = "is missing from a resend, so it was lost before the tap or left out"
    unnoticed = "no NAK was captured for %s; " % verb(e, "it", "them") if not e.naks else ""
    tell(psn_gap, p, "%s %s; %s%s" % (psns(e), how, unnoticed, recovery(e)))

def on_lost_after(p):
    e = p.episode
    if e.acked_before and not e.rounds:
        return  # nothing was lost, and rc.ack-regress tells of the stale NAK
    story = "%s passed the tap in frame %d and was lost after it; %s" % (psns(e), e.request_frame, recovery(e))
    if e.rounds and e.waited > nak_reaction and e.resend_psn != e.nak_psn:
        story += "; the NAK was probably lost too"
    tell(nak_sequence, p, story)

def on_stray_nak(p):
    e = p.episode
    tell(nak_sequence, p, "%s was lost, on which side of the tap the capture does not show; %s" % (psns(e), recovery(e)))

def on_timeout(p):
    e = p.episode
    what, cause = " was sent again", "it, a later request or the answer was lost"
    if e.request_frame and e.opcode & 0x1f == READ_REQUEST:
        what, cause = ", of the read in frame %d, was asked for again" % e.request_frame, "the request or its response was lost"
    if e.acked_before:
        cause = "the tap saw its answer, so that was lost after the tap or came too late"
    elif e.missing_psn != None and e.two_way:
        cause = "a message had broken off, so PSN %d was probably lost before the tap" % e.missing_psn
    tell(retransmit, p, "%s%s with no NAK%s: %s; %s" % (psns(e), what, "" if e.two_way else " in sight", cause, recovery(e)))

def on_read_gap(p):
    e = p.episode
    what = "the %s in frame %d" % ("read" if e.opcode & 0x1f == READ_REQUEST else "request", e.request_frame)
    if e.rounds or p.conn.lossless:
        tell(read_gap, p, "%s, in answer to %s, %s lost before the tap; %s" % (psns(e), what, verb(e, "was", "were"), recovery(e)))
    else:
        read_gap.unknown("responses are missing that were not asked for again")
        note_gap(p, "%s missing from the answer to %s, and not asked for again" % (verb(e, "is", "are"), what))

def on_not_ready(p):
    e = p.episode
    tell(rnr, p, "%s drew %s; %s" % (psns(e), plural(e.rnr_naks, "RNR NAK"), recovery(e)))

NAK_CODES = {1: "invalid request", 2: "remote access error", 3: "remote operational error"}

def on_fatal_nak(p):
    e = p.episode
    code = e.syndrome & 0x1f
    if code > 4:
        return  # rc.aeth reports it
    story = "%s was refused with NAK %d (%s)" % (psns(e), code, NAK_CODES.get(code, "invalid RD request"))
    if e.request_frame:
        story += ": {episode.opcode} in frame {episode.request_frame}"
    if e.va != None:
        story += ", address {episode.va}, key {episode.r_key}" + (", %d bytes" % e.dma_length if e.dma_length else "")
    tell(nak_fatal, p, story)

def on_reordered(p):
    e = p.episode
    if not p.conn.out_of_order:
        tell(reorder, p, "%s came late, in frame %d, with no NAK or resend" % (psns(e), e.late_frame or e.last_frame))

def on_unanswered(p):
    e = p.episode

    # A requester whose timer has run out without a resend must have had the ACK. Nearly all have a timer.
    limit = ack_timeout or p.conn.ack_timeout
    satisfied = not p.conn.lossless and (limit == None or limit and e.waited > 4 * limit)
    if e.waited <= ack_wait or satisfied or e.lossy or p.conn.provisional:
        ack_missing.unknown("the trace ends before the ACK is due, or may lack it")
    else:
        tell(ack_missing, p, "%s got no answer in %s and was not sent again; the limit is %s" % (psns(e), duration(e.waited), duration(ack_wait)))

def on_restart(p):
    e = p.episode
    if e.unsent and p.conn.lossless:
        tell(psn_gap, p, "the sequence jumps to %s, with no new handshake" % psns(e))
    else:
        note_gap(p, "does not follow from the packets before, so it is taken as the start of a new connection")

STORIES = {
    KIND.GAP: on_gap,
    KIND.LOST_BEFORE: on_lost_before,
    KIND.LOST_AFTER: on_lost_after,
    KIND.TIMEOUT: on_timeout,
    KIND.REORDERED: on_reordered,
    KIND.NOT_CAPTURED: on_not_captured,
    KIND.NOT_READY: on_not_ready,
    KIND.READ_GAP: on_read_gap,
    KIND.FATAL_NAK: on_fatal_nak,
    KIND.RESTART: on_restart,
    KIND.STRAY_NAK: on_stray_nak,
}

def gave_up(p):
    """Whether the requester resent as often as it may, and then fell silent."""
    e, limit = p.episode, p.conn.retry_count
    if not e.rounds or e.continued or e.kind == KIND.NOT_READY:
        return False
    interval = max(e.longest_wait, e.waited)
    if limit == None:
        return e.two_way and not e.recovered_frame and e.rounds > 1 and e.silence > 4 * interval

    # A single answer, to the last try, is a recovery. The handshake has shown both directions.
    unhelped = not e.recovered_frame or e.acked_before and e.rounds > 1
    return e.rounds >= limit and unhelped and (e.silence > interval or p.conn.closed_frame != None)

def surely_skipped(p):
    """Whether the responder did without what the resend lacks, and a sniffer's drop is no likely cause."""
    e = p.episode
    selective = e.resent <= e.count and e.skipped > 1
    return e.two_way and e.recovered_frame and (selective or p.conn.lossless)

def surely_late(p):
    """Whether a resend that starts beyond the named PSN is the requester's doing."""
    e = p.episode
    if e.recovered_frame:
        return p.conn.lossless and e.rounds == 1
    return e.two_way and e.rounds > 1

def judge_go_back(p):
    e = p.episode
    back = psn_diff(e.nak_psn, e.resend_psn)
    if p.conn.out_of_order or back > 0 and e.reads_open:
        return
    if e.lossy or e.naks > 1 or e.waited > nak_reaction:
        go_back_n.unknown("another NAK, the timer or a gap in the capture may explain the resend")
    elif back < 0 and not surely_late(p):
        go_back_n.unknown("the first of the resend may have been lost, or missed by the capture")
    elif back:
        story = "the NAK named PSN {episode.nak_psn}, but the resend starts at {episode.resend_psn} ({episode.connection})"
        go_back_n.check(False, story, at = e.resend_frame, related = [e.nak_frame])
    elif e.skipped and not surely_skipped(p):
        go_back_n.unknown("what the resend lacks may have been lost, or missed by the capture")
    else:
        story = "the resend from PSN {episode.nak_psn} leaves out %s ({episode.connection})" % plural(e.skipped, "unacknowledged PSN")
        go_back_n.check(e.rounds > 1 or not e.skipped, story, at = e.resend_frame, related = [e.nak_frame])

def judge_timer(p):
    e = p.episode
    limit = ack_timeout or p.conn.ack_timeout
    if not limit or not e.two_way or e.lossy or not e.request_frame or e.waited < limit and not ack_timeout:
        timeout.unknown("the timeout in force is not known; state it with -p ack_timeout")
        return
    story = "PSN {episode.resend_psn} was sent again after {episode.waited}, expected %s to %s ({episode.connection})" % (duration(limit), duration(4 * limit))
    timeout.check(limit <= e.waited + p.conn.skew and e.waited <= max(4 * limit, timeout_floor), story, related = [e.request_frame], at = e.resend_frame)

def on_episode(p):
    e = p.episode
    totals.naks += e.naks
    totals.rnr_naks += e.rnr_naks
    totals.resent += e.resent
    if gave_up(p):
        answer = "the tap saw answers, so they were probably lost after it" if e.recovered_frame else "it was never acknowledged"
        resends = "%s (%s)" % (plural(e.rounds, "time"), plural(e.resent, "packet"))
        tell(retry_exhausted, p, "%s was sent again %s, and then the requester fell silent for %s; %s" % (psns(e), resends, duration(e.silence), answer))
    elif not e.damaged_frame:  # link.icrc has told of that incident
        STORIES[e.kind](p)
    if e.rounds and e.naks and e.kind in (KIND.LOST_BEFORE, KIND.LOST_AFTER):
        judge_go_back(p)
    elif e.kind == KIND.TIMEOUT:
        judge_timer(p)

def conclude():
    for key, gap in gaps.items():
        others = " on this and further connections" if key == None else ""
        more = "; in all, %s of %s%s" % (plural(gap.count, "gap"), plural(gap.psns, "PSN"), others) if gap.count > 1 else ""
        capture_gap.report(gap.story + more, at = gap.first.episode.first_frame, related = gap.frames)
    for name, value in [("NAKs", totals.naks), ("RNR NAKs", totals.rnr_naks), ("packets resent", totals.resent)]:
        if value:
            metric(name, value)

def judge_recovery():
    on("episode.kind not in {UC_GAP, UNANSWERED}", on_episode)
    on("episode.kind == UNANSWERED", on_unanswered)
    on_finish(conclude)
