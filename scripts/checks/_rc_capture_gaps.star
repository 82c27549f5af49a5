"""Packets that the capture lacks: whether the sniffer missed them, or they were never sent."""

load("_rc_recovery_rules.star", "ack_unsent", "capture_gap", "gap_connections", "nak_reaction", "psn_gap")
load("_stories.star", "HOSTS", "error_if", "exact", "psns", "psns_are", "psns_were", "recovery", "tell")
load("_times.star", "longer")

# More PSNs than a loss or a resend moves by.
FAR = 1 << 16

sample = state(rate = None)  # the latest estimate, if the capture holds one frame in so many
gaps = {}  # by connection; None stands for all beyond gap_connections

def note_gap(p, story):
    """Adds to the one finding that a connection's capture gaps get."""
    e = p.episode
    key = p.conn.id if p.conn.id in gaps or len(gaps) < gap_connections else None
    gap = gaps.setdefault(key, state(first = p, story = story, count = 0, psns = 0, frames = []))
    sample.rate = p.conn.sampling
    gap.count += 1
    gap.psns += e.count
    if e.first_frame < gap.first.episode.first_frame:
        gap.first, gap.story = p, story
    if len(gap.frames) < 8:
        gap.frames.append(e.first_frame)

def report_sampling():
    message = "the capture holds about 1 frame in %d: it is sampled, or sees one path of many" % sample.rate
    capture_gap.report(
        message + "; losses and the latency of messages cannot be told from it",
        at = min([gap.first.episode.first_frame for gap in gaps.values()]),
        values = {"conn.sampling": sample.rate},
    )
    capture_gap.caveat("sampled")

def report_gaps():
    if sample.rate:
        report_sampling()
        return
    for key, gap in gaps.items():
        message = gap.first.format(gap.story)
        if gap.count > 1:
            message += "; in all, %d gaps of %d PSNs" % (gap.count, gap.psns)
            message += " on this and further connections" if key == None else ""
        capture_gap.report(
            message,
            at = gap.first.episode.first_frame,
            related = gap.frames,
            subject = gap.first.format(HOSTS),
            values = {"episode.psn": gap.first.episode.psn, "gaps": gap.count, "psns": gap.psns},
        )
    if gaps:
        capture_gap.caveat("frames missed")
    if gaps and capture().exact:
        if capture().simulated:
            capture_gap.inconclusive("frames of the dump are missing or cannot be read")
        else:
            capture_gap.inconclusive("the capture is declared exact, but says itself that it lacks frames")

def on_gap(p):
    e = p.episode
    if not p.conn.lossless:
        psn_gap.unknown("no response shows whether the fabric or the capture lost a request")
        note_gap(p, psns_are(e) + " missing, and no response shows whether the fabric or the capture is to blame")
        return
    never_mended = exact(p) and (longer(e.silence, nak_reaction) or p.conn.closed_frame != None)
    tell(psn_gap, p, psns_were(e) + " skipped, or lost before the tap; " + recovery(p), error_if(never_mended))
    if exact(p) and not never_mended:
        psn_gap.inconclusive("the capture ends with a gap that was not filled")

def on_not_captured(p):
    e = p.episode
    lossless = p.conn.lossless and (exact(p) or not p.conn.provisional)
    far = e.unsent and abs(psn_diff(e.last_psn, e.expected_psn)) >= FAR
    if e.unsent and e.continued:
        story = "a response on {episode.connection} names PSN {episode.last_psn}, but the requester goes on from "
        story += "PSN {episode.expected_psn} in frame {episode.late_frame}"
        if lossless or far:
            tell(ack_unsent, p, story + ", so it had not been sent")
        else:
            tell(ack_unsent, p, story + ": it had not been sent, or the capture missed its first try", "warning")
    elif far:
        story = "a response on {episode.connection} names PSN {episode.psn}, far from its requests, "
        tell(ack_unsent, p, story + "which end before {episode.expected_psn}", None if lossless else "warning")
    elif lossless and e.unsent and longer(p.conn.skew, e.silence):
        ack_unsent.unknown("the trace ends within the skew, so the request may have been recorded next")
    elif lossless:
        tell(ack_unsent, p, psns_are(e) + " acknowledged but never sent")
    elif p.conn.lossless:
        ack_unsent.unknown("the pairing rests on one PSN")
    else:
        ack_unsent.unknown("the capture is not declared lossless")
        note_gap(p, psns_were(e) + " acknowledged but not captured")

def on_stray_response(p):
    e = p.episode
    story = "responses to {episode.connection}, from PSN {episode.psn} on, go to a QP that sent no request"
    if e.suspect:
        story += "; the first answers frame {episode.request_frame}, of {episode.suspect}"
    if exact(p):
        tell(ack_unsent, p, story)
    elif e.count > 1 and not e.lossy:
        tell(ack_unsent, p, story, "warning")
    else:
        ack_unsent.unknown("the response may answer a request from before the capture")

def on_restart(p):
    e = p.episode
    jump = "the sequence jumps to " + psns(e) + ", where {episode.expected_psn} came next"
    if e.continued:
        tell(psn_gap, p, jump + ", and the responder's MSN counts on as if nothing were missing", "error")
    elif p.conn.lossless and e.unsent:
        tell(psn_gap, p, jump + ", with no new handshake", error_if(exact(p)))
    elif exact(p) and (e.missing_psn != None or e.awaiting):
        tell(psn_gap, p, jump + ", with work unfinished", "error")
    elif not p.conn.lossless:
        note_gap(p, psns(e) + " does not follow from the packets before, so it is taken for a new connection")
