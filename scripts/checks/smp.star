"""Subnet management packets."""

load("_topology.star", "end_of", "far_end_words", "name_of", "node_words", "port_states", "port_words")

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
trap = rule(
    "smp.trap",
    "No node reports a link event or a wrong key",
    severity = "warning",
    spec = "OpenSM, ib_types.h: traps 128 to 131 and 256 to 259",
    why = "A link changed state or is failing, or a port refused a packet for its key.",
    causes = [
        "A cable was moved, a node restarted, or a link has too many errors.",
        "A sender uses the wrong M_Key, P_Key or Q_Key.",
    ],
    next = "Run ibqueryerrors on the issuer for a link trap. For a key trap, show -V names the sender.",
)

TRAP = enum("notice.trap_number")

# A trap of a link's state names no port. The sweep that it sets off shows which, so its finding waits for that long.
SWEEP = 2 * s

waiting = table(max_keys = 10000, on_drop = lambda _, t: report_trap(t))  # by issuer

# By frame. A frame's number alone would lose its time on a busy link.
trap_packets = table(max_keys = 1000)

def ports_words(ports):
    numbers = [str(port) for port in sorted(ports)]
    return ("port " if len(ports) == 1 else "ports ") + ", ".join(numbers[:8]) + (" and more" if len(ports) > 8 else "")

def link_news(t):
    """Says which of the issuer's ports the trace shows to have changed since its trap, or else which are down."""
    ports = port_states.get(end_of(t.issuer, 0)[0], {})
    changes = [(port, up) for port, (up, frame, changed) in sorted(ports.items()) if changed and frame > t.frame]
    if len(changes) == 1:
        port, up = changes[0]
        peer = far_end_words(t.issuer, port)
        return "%s%s %s" % (port_words(t.issuer, port), peer and peer + ",", "came up" if up else "went down")
    node = node_words(t.issuer)
    if changes:
        went = {"went down": [port for port, up in changes if not up], "came up": [port for port, up in changes if up]}
        return "at %s, %s" % (node, " and ".join(["%s %s" % (ports_words(ps), how) for how, ps in went.items() if ps]))
    down = [port for port, (up, frame, _) in ports.items() if not up and frame > t.frame]
    if down:
        return "a link of %s changed state, and then %s down" % (node, ports_words(down) + (" was" if len(down) == 1 else " were"))
    return name_of(t.issuer) and "a link of %s changed state" % node

def trap_words(t):
    if t.number == TRAP.LINK_STATE_CHANGE:
        news = link_news(t)
        return "%s: %s" % (news, t.name) if news else "%s from %s" % (t.name, t.issuer)
    if t.port == None:
        return "%s from %s" % (t.name, node_words(t.issuer))
    if not name_of(t.issuer):
        return "%s from %s, port %d" % (t.name, t.issuer, t.port)
    return "%s from %s%s" % (t.name, port_words(t.issuer, t.port), far_end_words(t.issuer, t.port))

def report_trap(t):
    kinds = "{129..131}" if t.number in (129, 130, 131) else "{LINK_STATE_CHANGE, 256..259}"
    trap.report(
        lambda _: trap_words(t),
        at = trap_packets.pop(t.frame, t.frame),
        related = [t.last_frame],
        subject = "trap %d from %s, notice.trap_number in %s" % (t.number, t.issuer, kinds),
        values = {"notice.trap_number": t.number, "notice.issuer_lid": t.lid} | ({} if t.port == None else {"trap.port": t.port}),
    )

def settle(issuer):
    t = waiting.pop(issuer, None)
    if t:
        report_trap(t)

def on_trap(p):
    t = struct(
        number = p.notice.trap_number,
        name = p.format("trap {notice.trap_number} ({notice.trap_number:dec})"),
        lid = p.notice.issuer_lid,
        issuer = "LID %d" % p.notice.issuer_lid,
        port = p.get("trap.port"),
        frame = p.txn.request_frame,
        last_frame = p.txn.last_frame,
    )
    settle(t.issuer)
    if t.number != TRAP.LINK_STATE_CHANGE:
        report_trap(t)
        return
    waiting[t.issuer] = t
    timer(SWEEP, lambda: waiting.get(t.issuer) == t and settle(t.issuer))

def keep_packet(p):
    trap_packets[p.frame.number] = p

def settle_all():
    for issuer in waiting.keys():
        settle(issuer)

let(is_trap = "txn && request.smp && mad.method == TRAP")

trap.judges("is_trap && known(notice.issuer_lid)")
on("is_trap && notice.trap_number in {128..131, 256..259} && known(notice.issuer_lid)", on_trap)
on("smp && mad.method == TRAP && notice.trap_number == LINK_STATE_CHANGE", keep_packet)
on_finish(settle_all)
