"""Subnet administration."""

load("_management.star", "judge_transactions")

# A table whose two lengths disagree is a matter for rmpp.length.
TABLE = """response.mad.method in {GET_TABLE_RESP, GET_MULTI_RESP} && txn.status == 0 && len(txn.data) > 0
    && has(txn.carried_length) && (txn.declared_length == 0 || txn.declared_length == txn.carried_length)"""
RECORD = "response.sa_header.attr_offset * 8"

judge_transactions(
    rule(
        "sa.response",
        "An SA response hides the SM_Key, and its table holds whole records",
        why = "Whoever learns the key is trusted by the SA. A client misreads a table that its record size does not divide.",
        causes = [
            "The SA copied the request's header into the response.",
            "The SA gave the attribute offset in bytes, or did not pad its records to 8 bytes.",
        ],
        next = "Read the response's SA header with show -V. If the key was disclosed, change it.",
    ),
    when = "txn && response.sa_header",
    faults = {
        "response.sa_header.sm_key != 0": "the response for {mad.attr_id} holds an SM_Key, expected 0",
        "%s && %s == 0" % (TABLE, RECORD): "a table of {len(txn.data)} bytes has an attribute offset of 0",
        "%s && %s > 0 && len(txn.data) %% (%s) != 0" % (TABLE, RECORD, RECORD): "a table of {len(txn.data)} bytes does not divide into records of {%s}" % RECORD,
    },
    at = "txn.response_frame",
)
