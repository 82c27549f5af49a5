"""The reliable multi-packet protocol. Repeated segments and stale ACKs are legal."""

load("_management.star", "judge_packets", "judge_transactions")

order = rule(
    "rmpp.sequence",
    "RMPP segments are flagged as they are numbered, and stay within the window",
    why = "The receiver aborts the transfer, or drops the segments and waits for them again.",
    causes = [
        "The sender numbers its segments from 0, or leaves the First flag set.",
        "The sender does not wait for the ACK of its first segment.",
        "The receiver gives the window's size, not its last segment.",
    ],
    next = "List the transfer with show -Y 'rmpp && mad.tid == TID'.",
)

judge_packets(
    order,
    when = "rmpp.active == 1",
    faults = {
        "rmpp.type == DATA && rmpp.first && rmpp.segment != 1": "segment {rmpp.segment} has the First flag (TID {mad.tid})",
        "rmpp.type == DATA && !rmpp.first && rmpp.segment == 1": "segment 1 lacks the First flag (TID {mad.tid})",
        "rmpp.type == ACK && rmpp.new_window_last < rmpp.segment": "the ACK of segment {rmpp.segment} ends the window at {rmpp.new_window_last} (TID {mad.tid})",
    },
)

judge_transactions(
    order,
    when = "txn.segments > 0",
    faults = {"txn.overrun": "segment {txn.overrun_segment} was sent while the window ended at {txn.overrun_window} (TID {mad.tid})"},
    at = "txn.overrun_frame",
)

judge_transactions(
    rule(
        "rmpp.length",
        "The length in an RMPP transfer's first segment is what the transfer carries",
        why = "The receiver aborts the transfer, or loses the end of the table.",
        causes = ["The sender counted the class's header once, though every segment repeats it, or left out the last segment's pad."],
        next = "Compare rmpp.payload_length in the first and the last segment.",
    ),
    when = "txn.declared_length != 0",
    faults = {
        "txn.declared_length != txn.carried_length": "the first segment declares {txn.declared_length} bytes, and the transfer carries {txn.carried_length} (TID {mad.tid})",
    },
    at = "choose(has(txn.data), txn.response_frame, txn.request_frame)",
)
