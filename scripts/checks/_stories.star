"""Puts an episode into words."""

def plural(n, noun):
    return "%d %s%s" % (n, noun, "" if n == 1 else "s")

def psns(e):
    """Names the PSNs concerned, and their connection."""
    which = "PSN %d" % e.psn if e.count == 1 else "PSNs %d to %d" % (e.psn, (e.psn + e.count - 1) & 0xffffff)
    return "%s of %s" % (which, e.connection)

def verb(e, one, several):
    return one if e.count == 1 else several

def recovery(e):
    """Tells how the trouble was noticed, how much was resent, and how it ended."""
    parts = []
    if e.naks and not e.rnr_naks:
        parts.append("the responder asked for it with a NAK in frame %d%s" % (e.nak_frame, " and %d more" % (e.naks - 1) if e.naks > 1 else ""))
    if e.rounds:
        wait = ", after %s" % duration(e.waited) if e.waited else ""
        times = " in %d rounds" % e.rounds if e.rounds > 1 else ""
        again = "resent %s%s from" % (plural(e.resent, "packet"), times) if e.resent else "went back in"
        parts.append("the requester %s frame %d%s" % (again, e.resend_frame, wait))
    elif e.two_way:
        parts.append("no resend was captured")
    if e.recovered_frame:
        parts.append("recovery took %s, to frame %d" % (duration(e.recovery), e.recovered_frame))
    elif e.two_way:
        parts.append("it had not recovered %s later" % duration(e.silence) if e.silence else "the trace ends before any recovery")
    else:
        parts.append("the other direction is not captured, or not paired")
    return "; ".join(parts)

def tell(rule, p, story):
    """Reports at the episode's first sign, with its other frames."""
    e = p.episode
    frames = [e.request_frame, e.late_frame, e.nak_frame, e.resend_frame, e.recovered_frame, e.damaged_frame]
    rule.report(story, at = e.first_frame, related = [frame for frame in frames if frame])
