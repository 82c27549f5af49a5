"""Puts an episode into words. They are templates, so that each figure in them is also a value of the finding."""

KIND = enum("episode.kind")
HOSTS = "{episode.requester} > {episode.responder}"

def by_count(count, one, several):
    return one if count == 1 else several

def psns(e):
    """Names the PSNs concerned, and their connection."""
    which = by_count(e.count, "PSN {episode.psn}", "PSNs {episode.psn} to {episode.last_psn}")
    return which + " of {episode.connection}"

def psns_are(e):
    return psns(e) + by_count(e.count, " is", " are")

def psns_were(e):
    return psns(e) + by_count(e.count, " was", " were")

def _resend(p):
    e = p.episode
    if not e.rounds:
        return "there was no resend" if p.conn.lossless else "no resend was captured"
    if not e.resent:
        words = "the requester went back in frame {episode.resend_frame}"
    else:
        words = "the requester resent {episode.resent} " + by_count(e.resent, "packet", "packets")
        words += by_count(e.rounds, "", " in {episode.rounds} rounds") + " from frame {episode.resend_frame}"
    return words + (", after {episode.waited}" if e.waited else "")

def _ending(e):
    if e.recovered_frame:
        if e.recovery == None:
            return "it recovered in frame {episode.recovered_frame}"
        return "recovery took {episode.recovery}, to frame {episode.recovered_frame}"
    if e.answered_frame:
        return "the responder took it in frame {episode.answered_frame}"
    if e.two_way or e.kind == KIND.STRAY_NAK:
        return "it had not recovered {episode.silence} later" if e.silence else "the trace ends before any recovery"
    return "no answer could be matched to it" if e.both_ways else "the other direction is not captured"

def recovery(p):
    """Tells how the trouble was noticed, how much was resent, and how it ended."""
    e = p.episode
    parts = []
    if e.naks and not e.rnr_naks:
        more = by_count(e.naks, "", " and {episode.naks - 1} more")
        parts.append("the responder asked for it with a NAK in frame {episode.nak_frame}" + more)
    if e.rounds or e.two_way:
        parts.append(_resend(p))
    return "; ".join(parts + [_ending(e)])

def tell(rule, p, story, severity = None, subject = HOSTS):
    """Reports at the episode's first sign, with its other frames. The story is a text, or a function of p."""
    e = p.episode
    frames = [
        e.request_frame,
        e.late_frame,
        e.nak_frame,
        e.resend_frame,
        e.acked_frame,
        e.recovered_frame or e.answered_frame,
        e.damaged_frame,
    ]
    rule.report(story, at = e.first_frame, related = frames, severity = severity, subject = subject)

def exact(p):
    """Whether the capture is declared perfect, and does not say otherwise."""
    return capture().exact and p.conn.lossless

def taken_unsent(p):
    """Whether the responder surely acknowledged a request that it had refused, and that never came again."""
    e = p.episode
    return exact(p) and e.answered_frame and e.request_frame and not e.rounds and not p.conn.out_of_order

def error_if(grave):
    """A severity for `tell`: an error, or else the rule's own."""
    return "error" if grave else None
