"""Packets that come out of order. Each direction of a connection gets one finding."""

load("_rc_recovery_rules.star", "gap_connections", "reorder")
load("_stories.star", "HOSTS", "by_count", "error_if", "exact", "psns", "tell")

# Directions that have had a late packet now and then. None stands for all beyond gap_connections.
occasional = {}

def _direction(p):
    return (p.episode.requester, p.episode.responder, p.conn.dest_qp)

def _came_late(p):
    e = p.episode
    frame = "{episode.late_frame}" if e.late_frame else "{episode.last_frame}"
    return psns(e) + " came late, in frame " + frame + ", with no NAK or resend"

def note_reordered(p):
    e = p.episode
    if capture().out_of_order:
        return
    if exact(p) and e.two_way and e.recovered_frame:
        tell(reorder, p, _came_late, "error")
        return
    key = _direction(p)
    if key not in occasional and len(occasional) >= gap_connections:
        key = None
    occasional.setdefault(key, state(first = p, count = 0)).count += 1

def on_sprayed(p):
    e = p.episode
    occasional.pop(_direction(p), None)
    if capture().out_of_order or exact(p) and e.count == e.selective:
        return
    extent = "up to {episode.depth} PSNs deep"
    extent += " and {episode.delay} late ({episode.mean_delay} on average)" if capture().timed else ""
    mended = "{episode.selective} " + by_count(e.selective, "loss was", "losses were") + " mended by selective repeat"
    if e.count == e.selective:
        story = "on {episode.connection}, " + mended + ", " + extent
    else:
        among = "its samples" if p.conn.sampled else "{episode.packets} packets"
        story = "{episode.connection} is sprayed: {episode.count} of " + among + " were overtaken, " + extent
        story += "; " + mended if e.selective else ""
    tell(reorder, p, story, error_if(exact(p) and e.two_way))

def report_reordered():
    for key, seen in occasional.items():
        p = seen.first
        message = p.format(_came_late(p))
        if seen.count > 1:
            message += "; in all, %d such gaps" % seen.count
            message += " on this and further connections" if key == None else ""
        e = p.episode
        reorder.report(
            message,
            at = e.first_frame,
            related = [e.late_frame, e.recovered_frame],
            subject = p.format(HOSTS),
            values = {"episode.psn": e.psn, "gaps": seen.count},
        )
