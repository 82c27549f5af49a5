"""Subnet management packets."""

load("_management.star", "judge_packets", "judge_transactions")

judge_packets(
    rule(
        "smp.directed-route",
        "A directed route's hop count, hop pointer and direction are possible",
        why = "The next node discards the SMP, so the subnet manager cannot reach what lies beyond it.",
        causes = [
            "A node moved the hop pointer twice, or the sender did not clear it.",
            "An agent answered without setting the D bit.",
        ],
        next = "Read the route with show -V, and look at the node that sent this frame.",
    ),
    when = "mad.mgmt_class == SUBN_DIRECTED_ROUTE",
    faults = {
        "mad.hop_count > 63": "the hop count is {mad.hop_count}, and at most 63 is allowed",
        "mad.hop_pointer > mad.hop_count + 1": "the hop pointer is {mad.hop_pointer} on a route of {mad.hop_count} hops",
        "mad.method == GET_RESP && !mad.direction": "a response has its D bit clear (TID {mad.tid})",
    },
)

TRAP = "trap {notice.trap_number} ({notice.trap_number:dec}) from LID {notice.issuer_lid}"

# A trap repeats until it is repressed, and the transaction folds the repeats.
judge_transactions(
    rule(
        "smp.trap",
        "No node reports a link event or a wrong key",
        severity = "warning",
        why = "A link changed state or is failing, or a port refused a packet for its key.",
        causes = [
            "A cable was moved, a node restarted, or a link has too many errors.",
            "A sender uses the wrong M_Key, P_Key or Q_Key.",
        ],
        next = "Run ibqueryerrors on the issuer for a link trap. For a key trap, show -V names the sender.",
    ),
    when = "txn && request.smp && mad.method == TRAP",
    faults = {
        "notice.trap_number in {129..131}": TRAP + ", port {trap.port}",
        "notice.trap_number == LINK_STATE_CHANGE || notice.trap_number in {256..259}": TRAP,
    },
    at = "txn.request_frame",
)
