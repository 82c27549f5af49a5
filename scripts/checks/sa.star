"""Subnet administration."""

let(
    # A node with no SA sends the whole request back as its refusal, so the key reaches only its owner.
    echoed = """txn.status == 0x000c && response.mad.method == GET_RESP
        && (txn.no_request || response.sa_header.sm_key == request.sa_header.sm_key)""",
    # A table whose two lengths disagree is a matter for rmpp.length.
    whole_table = """response.mad.method in {GET_TABLE_RESP, GET_MULTI_RESP} && txn.status == 0 && len(txn.data) > 0
        && has(txn.carried_length) && (txn.declared_length == 0 || txn.declared_length == txn.carried_length)""",
    record_size = "response.sa_header.attr_offset * 8",
)

rule(
    "sa.response",
    "An SA response hides the SM_Key, and its table holds whole records",
    spec = "OpenSM, osm_sa.c: osm_sa_respond (C15-0.1.5); Linux, core/mad.c: generate_unmatched_resp",
    context = "{mad.attr_id} {txn.route}, TID {mad.tid}",
    why = "Whoever learns the key is trusted by the SA. A client misreads a table of broken records.",
    causes = [
        "The SA copied the request's header into the response.",
        "The SA gave the attribute offset in bytes, or did not pad its records to 8 bytes.",
    ],
    next = "Read the response's SA header with show -V. If the key was disclosed, change it.",
).never(
    {
        "response.sa_header.sm_key != 0 && !echoed": "the response holds an SM_Key, expected 0",
        "whole_table && record_size == 0": "a table of {len(txn.data)} bytes has an attribute offset of 0",
        "whole_table && record_size > 0 && len(txn.data) % record_size != 0": (
            "a table of {len(txn.data)} bytes does not divide into records of {record_size}"
        ),
    },
    when = "txn && response.sa_header",
    at = "txn.response_frame",
    related = ["txn.request_frame", "txn.last_frame"],
)
