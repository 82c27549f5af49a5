"""The reliable multi-packet protocol. Repeated segments and stale ACKs are legal."""

PACKET = "{mad.mgmt_class} {mad.attr_id}, TID {mad.tid}"
FRAMES = ["txn.request_frame", "txn.response_frame", "txn.last_frame"]

rule(
    "rmpp.header",
    "An RMPP packet has version 1, a defined type, and a status that goes with its type",
    spec = "Linux, core/mad_rmpp.c: ib_process_rmpp_recv_wc and process_rmpp_data, _ack, _stop and _abort",
    context = PACKET,
    why = "The receiver aborts the transfer.",
    causes = [
        "The sender set the Active flag, and left the rest of the RMPP header at zero.",
        "The sender reused the buffer of another MAD without clearing it.",
    ],
    next = "Read the RMPP header with show -V.",
).never(
    {
        "rmpp.version != 1": "the RMPP version is {rmpp.version}, expected 1",
        "rmpp.type not in {DATA, ACK, STOP, ABORT}": "the RMPP type is {rmpp.type:dec}, expected 1 to 4",
        "rmpp.type in {DATA, ACK} && rmpp.status != NORMAL": (
            "RMPP {rmpp.type} has status {rmpp.status:dec}, expected 0"
        ),
        "rmpp.type == STOP && rmpp.status != RESOURCES_EXHAUSTED": "RMPP STOP has status {rmpp.status:dec}, expected 1",
        "rmpp.type == ABORT && rmpp.status not in {118..127}": (
            "RMPP ABORT has status {rmpp.status:dec}, expected 118 to 127"
        ),
    },
    when = "rmpp.active",
    doubt = "mad_damage",
    once_per = ["mad.mgmt_class", "mad.tid"],
)

sequence = rule(
    "rmpp.sequence",
    "RMPP segments are flagged as they are numbered, stay within the window, and are sent before their ACK",
    spec = "Linux, core/mad_rmpp.c: process_rmpp_data, continue_rmpp, process_rmpp_ack",
    context = PACKET,
    why = "The receiver aborts the transfer, or drops the segments and waits for them again.",
    causes = [
        "The sender numbers its segments from 0, or leaves the First flag set.",
        "The sender does not wait for the ACK of its first segment.",
        "The receiver gives the window's size, not its last segment, or the next segment, not the latest.",
    ],
    next = "List the transfer with show -Y 'rmpp && mad.tid == TID'.",
)

let(is_segment = "rmpp.type == DATA")

sequence.never(
    {
        "is_segment && rmpp.first && rmpp.segment != 1": "segment {rmpp.segment} has the First flag",
        "is_segment && !rmpp.first && rmpp.segment == 1": "segment 1 lacks the First flag",
        "is_segment && rmpp.segment == 0": "a segment is numbered 0, expected 1 or above",
        "rmpp.type == ACK && rmpp.new_window_last < rmpp.segment": (
            "the ACK of segment {rmpp.segment} ends the window at {rmpp.new_window_last}"
        ),
    },
    when = "rmpp.active",
    doubt = "mad_damage",
    once_per = ["mad.mgmt_class", "mad.tid"],
)

sequence.never(
    {
        "has(txn.overack_frame)": (
            "segment {txn.overack_segment} is acknowledged, and none above {txn.overack_limit} had been sent"
        ),
        "txn.overrun": "segment {txn.overrun_segment} was sent while the window ended at {txn.overrun_window}",
    },
    when = "txn.segments > 0 || has(txn.overack_frame)",
    doubt = "capture.simulated && txn.doubt == DROPPED",
    at = "choose(has(txn.overack_frame), txn.overack_frame, txn.overrun_frame)",
    related = FRAMES,
)

length = rule(
    "rmpp.length",
    "The length in an RMPP transfer's first segment is what the transfer carries",
    spec = "Linux, core/mad_rmpp.c: send_next_seg, get_mad_len, continue_rmpp",
    context = PACKET,
    why = "The receiver aborts the transfer, waits for more of it, or loses the end of the table.",
    causes = [
        "The sender counted the class's header once, though every segment repeats it.",
        "The sender left out the last segment's pad, or its Last flag.",
    ],
    next = "Compare rmpp.payload_length in the first and the last segment.",
)

length.never(
    {
        "has(txn.unflagged_frame)": "the declared {txn.declared_length} bytes end in a segment without the Last flag",
        "txn.declared_length != txn.carried_length": (
            "the first segment declares {txn.declared_length} bytes, and the transfer carries {txn.carried_length}"
        ),
    },
    when = "txn.declared_length != 0",
    at = """choose(has(txn.unflagged_frame), txn.unflagged_frame,
        choose(has(txn.data), txn.response_frame, txn.request_frame))""",
    related = FRAMES,
)

# The SA's decoder finds this itself, since it cuts the records by that length.
length.never(
    "rmpp.payload_length > 220",
    when = "rmpp.active && is_segment && rmpp.last && rmpp.payload_length != 0 && mad.mgmt_class != SUBN_ADM",
    msg = "the last segment declares {rmpp.payload_length} bytes of its own, and at most 220 fit",
    doubt = "mad_damage",
    once_per = ["mad.mgmt_class", "mad.tid"],
)
