"""Unreliable datagrams."""

rule(
    "ud.qkey",
    "A datagram for QP 1 carries the management Q_Key",
    why = "QP 1 accepts only Q_Key 0x80010000, so the MAD is dropped and its sender times out.",
    causes = ["The sender left the Q_Key at 0, as for QP 0, or used that of its own QP."],
    next = "Check the Q_Key in the sender's work request or umad address.",
).always(
    "deth.q_key == 0x80010000",
    when = "bth.service == UD && deth && bth.dest_qp == 1",
    msg = "the Q_Key for QP 1 is {deth.q_key}, expected 0x80010000 (from QP {deth.src_qp})",
)
