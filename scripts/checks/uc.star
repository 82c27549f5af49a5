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
        tell(message_lost, p, psns_are(e) + " missing at this point" + doubt + " the message was discarded")

on("episode.kind == UC_GAP", on_gap)

rule(
    "uc.psn-repeat",
    "An unreliable connection uses each PSN once",
    severity = "warning",
    why = "The receiver discards a message whose PSNs do not count up, and delivers a repeated message twice.",
    causes = [
        "The sender does not advance its PSN, or resends as it would on RC.",
        "The QP was reset with no new handshake.",
    ],
    next = "List the connection's PSNs with show -e bth.psn -Y 'conn.id == N'.",
    spec = "Linux rxe_resp.c, check_psn and check_op_seq",
).never(
    "rc.retransmit",
    when = "rc && bth.service == UC",
    msg = "{bth.opcode} to QP {bth.dest_qp} has PSN {bth.psn} again, expected {rc.expected_psn}",
    once_per = ["conn.id", "conn.direction"],
    error_if = "capture.exact",
)
