"""Unreliable connections."""

load("_stories.star", "psns_are", "tell")

message_lost = rule(
    "uc.message-lost",
    "No packet of an unreliable connection is lost",
    severity = "warning",
    why = "Nothing is resent. The receiver discards the message, and the sender never learns of it.",
    causes = ["A switch or the receiving adapter dropped the packet.", "The capture missed it, which looks the same."],
    next = "Check the capture's drop count, and then the discard counters between the sender and the tap.",
    spec = "Linux rxe_resp.c, check_psn",
).judges("rc && bth.service == UC")

def on_gap(p):
    e = p.episode
    if e.lossy:
        message_lost.unknown("the capture is known to lack frames")
        message_lost.caveat("frames missed")
    elif not e.damaged_frame:
        doubt = ", so" if p.conn.lossless else "; unless the capture is to blame,"
        tell(message_lost, p, psns_are(e) + " missing" + doubt + " the message was discarded")

on("episode.kind == UC_GAP", on_gap)
