"""Subnet management packets."""

ROUTE = "{mad.method} {mad.attr_id} along path {smp_route.initial_path}, TID {mad.tid}"

let(directed = "mad.mgmt_class == SUBN_DIRECTED_ROUTE")

rule(
    "smp.directed-route",
    "A directed route's hop count, hop pointer and direction are possible",
    spec = "Linux, core/smi.c: smi_handle_dr_smp_recv (C14-9:5, C14-13:5)",
    context = ROUTE,
    why = "The next node discards the SMP, so the subnet manager cannot reach what lies beyond it.",
    causes = [
        "A node moved the hop pointer twice, or the sender did not clear it.",
        "An agent answered without setting the D bit.",
    ],
    next = "Read the route with show -V, and look at the node that sent this frame.",
).never(
    {
        "mad.hop_count > 63": "the hop count is {mad.hop_count}, and at most 63 is allowed",
        "mad.hop_pointer > mad.hop_count + 1": (
            "the hop pointer is {mad.hop_pointer} on a route of {mad.hop_count} hops"
        ),
        "mad.method == GET_RESP && !mad.direction": "a response has its D bit clear",
    },
    when = "directed",
    doubt = "mad_damage",
    once_per = ["mad.tid"],
)

outbound = rule(
    "smp.outbound",
    "A directed request leaves with its hop pointer moved on and its D bit clear",
    severity = "warning",
    spec = "Linux, core/smi.c: smi_handle_dr_smp_recv (C14-9:1)",
    context = ROUTE,
    why = "The next node discards a request whose pointer is 0, and takes one with the D bit for a response.",
    causes = [
        "The sender's SMI does not move the hop pointer, or the sender reused a response's buffer.",
        "The MADs were recorded in the host, above the SMI, where every hop pointer is 0.",
    ],
    next = "See whether the request is answered, with show --level txn.",
)

# A recording made in the host has this in every request, so one finding stands for all.
outbound.never(
    "mad.hop_pointer == 0 && mad.hop_count > 0",
    # The pointer stays at 0 along the LID-routed part with which a route may start.
    when = "directed && !mad.direction && !mad.response && lrh.dlid == 0xffff",
    msg = "the hop pointer is 0 on a route of {mad.hop_count} hops, expected 1 or above on a link",
    subject = "hop pointer 0",
    doubt = "mad_damage",
    once_per = ["lrh.slid", "frame.channel"],
    error_if = "capture.exact",
)

outbound.never(
    "mad.direction",
    when = "directed && mad.method in {GET, SET}",
    msg = "a request has its D bit set",
    doubt = "mad_damage",
    once_per = ["mad.tid"],
    error_if = "capture.exact",
)

# A trap repeats until it is repressed, and the transaction folds the repeats.
rule(
    "smp.trap",
    "No node reports a link event or a wrong key",
    severity = "warning",
    spec = "OpenSM, ib_types.h: traps 128 to 131 and 256 to 259",
    subject = "trap {notice.trap_number:dec} from LID {notice.issuer_lid}",
    why = "A link changed state or is failing, or a port refused a packet for its key.",
    causes = [
        "A cable was moved, a node restarted, or a link has too many errors.",
        "A sender uses the wrong M_Key, P_Key or Q_Key.",
    ],
    next = "Run ibqueryerrors on the issuer for a link trap. For a key trap, show -V names the sender.",
).never(
    {
        "notice.trap_number in {129..131}": (
            "trap {notice.trap_number} ({notice.trap_number:dec}) from LID {notice.issuer_lid}, port {trap.port}"
        ),
        "notice.trap_number in {LINK_STATE_CHANGE, 256..259}": (
            "trap {notice.trap_number} ({notice.trap_number:dec}) from LID {notice.issuer_lid}"
        ),
    },
    when = "txn && request.smp && mad.method == TRAP",
    at = "txn.request_frame",
    related = ["txn.last_frame"],
)
