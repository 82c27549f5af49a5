"""Loss and recovery. The tracker gathers each disturbance into an episode, and one rule tells its story."""

load("_rc_capture_gaps.star", "note_gap", "on_gap", "on_not_captured", "on_restart", "on_stray_response", "report_gaps")
load("_rc_lost_work.star", "clues_if_unanswered", "judge_retries", "on_fatal_nak", "on_not_ready", "on_unanswered")
load(
    "_rc_recovery_rules.star",
    "ack_timeout",
    "ack_unsent",
    "go_back_n",
    "nak_reaction",
    "nak_sequence",
    "psn_gap",
    "read_gap",
    "retransmit",
    "retry_count",
    "timeout",
    "timeout_floor",
)
load("_rc_reordering.star", "note_reordered", "on_sprayed", "report_reordered")
load(
    "_stories.star",
    "HOSTS",
    "KIND",
    "by_count",
    "error_if",
    "exact",
    "psns",
    "psns_are",
    "psns_were",
    "recovery",
    "taken_unsent",
    "tell",
)
load("_times.star", "NO_TIMES", "longer")

OPERATION = enum("bth.operation")

totals = state(naks = 0, rnr_naks = 0, resent = 0)

def of_read(e):
    return e.request_frame and e.opcode & 0x1f == OPERATION.RDMA_READ_REQUEST

def lost_before_story(p):
    e = p.episode
    if e.delay != None and not e.naks:
        story = psns(e) + " came {episode.waited} late, in frame {episode.late_frame}, where others took at most "
        return story + "{episode.delay}: it was probably lost before the tap, and sent again by a timer"
    if e.late_frame:
        story = psns(e) + " came late, in frame {episode.late_frame}"
    elif e.request_frame:
        story = psns(e) + " is missing from a resend, so it was lost before the tap or left out"
    else:
        story = psns_were(e) + (" lost" if e.naks or p.conn.lossless else " probably lost") + " before the tap"
    if not e.naks:
        story += "; no NAK passed the tap" if p.conn.lossless else "; no NAK was captured"
    return story + "; " + recovery(p)

def lost_after_story(p):
    e = p.episode
    story = psns(e) + " passed the tap in frame {episode.request_frame} and was lost after it; " + recovery(p)
    if e.rounds and longer(e.waited, nak_reaction) and e.resend_psn != e.nak_psn:
        story += "; the NAK was probably lost too"
    return story

def on_stray_nak(p):
    e = p.episode
    if e.unsent and exact(p):
        tell(ack_unsent, p, "a NAK asks for " + psns(e) + ", but the requests end before {episode.expected_psn}")
    elif e.suspect and not e.answered_frame:
        story = "the responder expects PSN {episode.psn}, but the requests of {episode.suspect} "
        tell(nak_sequence, p, story + "begin at {episode.request_psn} and never go to it", error_if(exact(p)))
    else:
        tell(nak_sequence, p, psns(e) + " was lost, on which side of the tap the capture does not show; " + recovery(p))

def timeout_story(p):
    e = p.episode
    what, cause = " was sent again", "it, a later request or the answer was lost"
    if of_read(e):
        what = ", of the read in frame {episode.request_frame}, was asked for again"
        cause = "the request or its response was lost"
    if e.acked_before:
        cause = "the tap saw its answer, so that was lost after the tap or came too late"
    elif e.missing_psn != None and e.two_way:
        cause = "a message had broken off, so PSN {episode.missing_psn} was probably lost before the tap"
    unprompted = " with no NAK: " if e.two_way else " with no NAK in sight: "
    return psns(e) + what + unprompted + cause + "; " + recovery(p) + clues_if_unanswered(p)

def on_read_gap(p):
    e = p.episode
    asked = ("the read" if of_read(e) else "the request") + " in frame {episode.request_frame}"
    missing = psns_are(e) + " missing from the answer to " + asked + ", and not asked for again"
    if e.rounds:
        lost = psns(e) + ", in answer to " + asked + by_count(e.count, ", was", ", were") + " lost before the tap; "
        tell(read_gap, p, lost + recovery(p))
    elif p.conn.lossless:
        never_mended = exact(p) and (e.continued or longer(e.silence, nak_reaction) or p.conn.closed_frame != None)
        tell(read_gap, p, missing, error_if(never_mended))
        if exact(p) and not never_mended:
            read_gap.inconclusive("the capture ends with a read that lacks responses")
    else:
        read_gap.unknown("responses are missing that were not asked for again")
        note_gap(p, missing)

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

def judge_resend(rule, p, ok, story, cause):
    """Judges the first resend of an episode, which the frame `cause` called for."""
    if ok:
        rule.check(True)
        return
    rule.check(
        False,
        story + " ({episode.connection})",
        at = p.episode.resend_frame,
        related = [cause],
        severity = error_if(exact(p)),
        subject = HOSTS,
    )

def judge_go_back(p):
    e = p.episode
    if not e.rounds or not e.naks:
        return
    back = psn_diff(e.nak_psn, e.resend_psn)
    if p.conn.out_of_order or back > 0 and e.reads_open:
        return

    # A timer goes back to the oldest PSN that is open, which is never after the NAK's.
    maybe_timer = back > 0 if e.waited == None else e.waited > nak_reaction
    if e.lossy or e.naks > 1 or maybe_timer:
        go_back_n.unknown("another NAK, the timer or a second loss may explain the resend")
    elif back < 0 and not surely_late(p):
        go_back_n.unknown("the first of the resend may have been lost")
    elif back:
        story = "the NAK named PSN {episode.nak_psn}, but the resend starts at {episode.resend_psn}"
        judge_resend(go_back_n, p, False, story, e.nak_frame)
    elif e.skipped and not surely_skipped(p):
        go_back_n.unknown("what the resend lacks may have been lost")
    else:
        story = "the resend from PSN {episode.nak_psn} leaves out {episode.skipped} of the unacknowledged PSNs"
        judge_resend(go_back_n, p, e.rounds > 1 or not e.skipped, story, e.nak_frame)

def judge_timer(p):
    e = p.episode
    if e.waited == None:
        timeout.unknown(NO_TIMES)
        return
    limit = ack_timeout or p.conn.ack_timeout

    # An application may set a shorter timeout than its handshake names, but hardly one shorter than an answer takes.
    hasty = exact(p) and e.waited < (e.slowest or 0)
    may_be_shorter = limit and e.waited < limit and not ack_timeout and not hasty
    if not limit or not e.two_way or e.lossy or not e.request_frame or may_be_shorter:
        timeout.unknown("the timeout in force is not known; state it with -p ack_timeout")
        return
    on_time = limit <= e.waited + p.conn.skew and e.waited <= max(4 * limit, timeout_floor)
    story = "PSN {episode.resend_psn} was sent again after {episode.waited}, expected %s to %s"
    judge_resend(timeout, p, on_time, story % (duration(limit), duration(4 * limit)), e.request_frame)

def judge_count(p):
    """Only the timer's resends count: a NAK shows that the peer is alive, and some requesters then start afresh."""
    if p.conn.retry_count != None and p.conn.ack_timeout and not p.episode.naks:
        story = "PSN {episode.resend_psn} was resent {episode.tries} times; the retry count is {conn.retry_count}"
        judge_resend(retry_count, p, p.episode.tries <= p.conn.retry_count, story, p.conn.handshake_frame)

def needs_story(p):
    """Takes any episode, and returns whether it is still to be told."""
    e = p.episode
    totals.resent += e.resent
    gave_up = judge_retries(p)

    # link.icrc has told of a loss that a damaged frame explains.
    return not gave_up and (not e.damaged_frame or e.kind in (KIND.FATAL_NAK, KIND.NOT_READY))

def on_lost_before(p):
    if needs_story(p):
        tell(psn_gap, p, lost_before_story)
    judge_go_back(p)

def on_lost_after(p):
    # Without a resend nothing was lost that had been acknowledged, and rc.ack-regress tells of the stale NAK.
    if needs_story(p) and (p.episode.rounds or not p.episode.acked_before):
        tell(nak_sequence, p, lost_after_story, error_if(taken_unsent(p)))
    judge_go_back(p)

def on_timeout(p):
    if needs_story(p):
        tell(retransmit, p, timeout_story)
    judge_timer(p)
    judge_count(p)

def on_reordered(p):
    if needs_story(p):
        note_reordered(p)

def on_rnr_episode(p):
    if needs_story(p):
        on_not_ready(p)

# A call through a table costs a copy of the event, so the kinds that come in floods have the handlers above.
STORIES = {
    KIND.GAP: on_gap,
    KIND.NOT_CAPTURED: on_not_captured,
    KIND.READ_GAP: on_read_gap,
    KIND.FATAL_NAK: on_fatal_nak,
    KIND.UNANSWERED: on_unanswered,
    KIND.RESTART: on_restart,
    KIND.STRAY_NAK: on_stray_nak,
    KIND.STRAY_RESPONSE: on_stray_response,
    KIND.SPRAYED: on_sprayed,
}

def on_other_episode(p):
    if needs_story(p):
        STORIES[p.episode.kind](p)

def on_nak(_):
    totals.naks += 1

def on_rnr_nak(_):
    totals.rnr_naks += 1

def report_totals():
    for name, value in [("NAKs", totals.naks), ("RNR NAKs", totals.rnr_naks), ("packets resent", totals.resent)]:
        if value:
            metric(name, value)

def judge_recovery():
    on("episode.kind == LOST_BEFORE", on_lost_before)
    on("episode.kind == LOST_AFTER", on_lost_after)
    on("episode.kind == TIMEOUT", on_timeout)
    on("episode.kind == REORDERED", on_reordered)
    on("episode.kind == NOT_READY", on_rnr_episode)
    on("episode.kind not in {LOST_BEFORE, LOST_AFTER, TIMEOUT, REORDERED, NOT_READY, UC_GAP}", on_other_episode)
    on("aeth.kind == NAK", on_nak)
    on("aeth.kind == RNR_NAK", on_rnr_nak)
    on_finish(report_gaps)
    on_finish(report_reordered)
    on_finish(report_totals)
