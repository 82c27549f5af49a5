"""Data that a decoder of your own is laid over. Without such a decoder, nothing is assembled for this rule."""

custom = rule(
    "custom.malformed",
    "A message, a transaction's data or an I/O's data fits the decoder of yours that claims it",
    why = "What follows the fault is not decoded, so no other rule can judge it.",
    causes = [
        "The sender got a length or a count wrong, or left a buffer out of its work request.",
        "The decoder's attachment also claims data of another kind.",
    ],
    next = "See how far decoding gets with show -V, and with --level message, transaction or io.",
)

custom.never(
    "frame.custom_faulty",
    when = "msg && frame.custom",
    msg = "in a {msg.op} of {msg.length} bytes, {frame.problem}",
    at = "msg.first_frame",
)

# Where the capture lacks a part of these, their data may seem shorter than it was.
custom.never(
    "frame.custom_faulty",
    when = "txn && frame.custom",
    msg = "in the data of a transaction for {mad.attr_id}, {frame.problem}",
    at = "txn.first_frame",
    doubt = "!txn.complete",
)
custom.never(
    "frame.custom_faulty",
    when = "io && frame.custom",
    msg = "in the data of {io.name}, {frame.problem}",
    at = "io.first_frame",
    doubt = "io.doubt != NONE || io.no_response",
)
