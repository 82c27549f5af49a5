"""The nodes and links that subnet management reveals."""

fabric_ports = param("fabric_ports", 200000, "Ports, and routes to nodes, that are remembered")

NODE = enum("node_info.node_type")
SPEED = enum("port_info.speed")
WIDTH = enum("port_info.link_width_active")

LANES = {WIDTH.X1: 1, WIDTH.X2: 2, WIDTH.X4: 4, WIDTH.X8: 8, WIDTH.X12: 12}
SPEED_NAMES = {getattr(SPEED, name): name for name in dir(SPEED)}
LANE_GBPS = {"SDR": 2, "DDR": 4, "QDR": 8, "FDR": 14, "EDR": 25, "HDR": 50, "NDR": 100, "XDR": 200}

# A mode is the fabric's rule, and a slower one an exception, if it has this many times as many links.
MAJORITY = 4

slow_link = rule(
    "fabric.slow-link",
    "A link is as fast and as wide as its two ends allow, and as the rest of the fabric",
    severity = "warning",
    spec = "rdma-core, libibmad/fields.c: the LinkWidth and LinkSpeed fields of PortInfo",
    why = "Every flow that is routed over the link slows down, and so does the job that waits for that flow.",
    causes = [
        "A bad or badly seated cable, so that the link trained on fewer lanes or at a lower speed.",
        "A cable or an adapter of an older generation.",
        "Somebody limited the port's enabled widths or speeds.",
    ],
    next = "Read both ends with ibportstate, reseat or replace the cable, and reset the port.",
)

dead_end = rule(
    "fabric.dead-end",
    "A directed route leads through switches, by ports that they have",
    severity = "warning",
    spec = "Linux, core/smi.c: smi_handle_dr_smp_recv (C14-9:2, C14-9:3)",
    context = "{mad.method} {mad.attr_id} {txn.route}, TID {mad.tid}",
    why = "The node discards the SMP without a reply.",
    causes = ["The path is mistyped, or was worked out before a cable was moved."],
    next = "Ask each node along the path for its NodeInfo, with smpquery -D nodeinfo.",
)

# A place is how a node was reached: a path from the tapped port, as a tuple, or a text such as "LID 7".
# An end of a link is (the node's GUID or else its place, the port's number).
nodes = table(max_keys = fabric_ports)  # by place
peers = table(max_keys = fabric_ports)  # by end: the other end
readings = table(max_keys = fabric_ports)  # by end: the slowest at which it was seen

# Sweeps repeat, and an SA table that has been read says nothing new until more is known of the nodes.
port_tables = table(max_keys = 16)
latest = state(link_table = None)

let(
    whole_path = "smp_route && known(mad.trailer[min(mad.hop_count, 63)])",
    # A path that starts elsewhere, as those of another subnet manager do, leads to other nodes.
    from_here = "whole_path && mad.hop_pointer <= 1 && smp.dr_slid == 0xffff",
    answer = "txn.status == 0 && (mad.mgmt_class == SUBN_LID_ROUTED || whole_path)",
)

def place_of(p):
    if p.matches("from_here && smp.dr_dlid == 0xffff"):
        return tuple(p.smp_route.initial_path[1:])
    return p.txn.responder

def end_of(place, port):
    return (nodes[place].guid if place in nodes else place, port)

def name_node(place, node):
    nodes[place] = node
    port_tables.clear()
    latest.link_table = None

def table_of(p):
    """Returns all that the records of an SA response are read from, or None if the capture lacks some."""
    sa = p.response.sa
    return sa.data and (sa.stride, sa.data)

def join(a, b):
    peers[a] = b
    peers[b] = a

def on_node_info(p):
    place, info = place_of(p), p.response.node_info
    node = struct(
        guid = info.node_guid,
        is_switch = info.node_type == NODE.SWITCH,
        ports = info.num_ports,
        frame = p.txn.response_frame,
    )
    name_node(place, node)
    if type(place) == "tuple" and place:
        join(end_of(place[:-1], place[-1]), end_of(place, info.local_port_num))

def on_link_records(p):
    records = table_of(p)
    if records and records == latest.link_table:
        return
    latest.link_table = records
    for link in p.response.link_record:
        if link.to_lid:
            join(end_of("LID %d" % link.from_lid, link.from_port), end_of("LID %d" % link.to_lid, link.to_port))

def rate(mode):
    lanes, speed = mode
    return lanes * LANE_GBPS[SPEED_NAMES[speed]]

def spell(mode):
    lanes, speed = mode
    return "%dX %s" % (lanes, SPEED_NAMES[speed])

def read(p, end, name, info):
    if info.link_width_active not in LANES or info.speed not in SPEED_NAMES or info.usable_speeds == None:
        return
    mode = (LANES[info.link_width_active], info.speed)
    if end not in readings or rate(mode) < rate(readings[end].mode):
        readings[end] = struct(
            name = name,
            mode = mode,
            widths = info.usable_widths,
            speeds = info.usable_speeds,
            frame = p.txn.response_frame,
        )

def on_port_info(p):
    place, info, port = place_of(p), p.response.port_info, p.smp.port
    if place in nodes and info.lid and (port == 0 or not nodes[place].is_switch):
        name_node("LID %d" % info.lid, nodes[place])

    # Port 0 has no link on a switch. On an adapter it stands for the port that was asked.
    if port == 0 and place in nodes and not nodes[place].is_switch:
        port = info.local_port_num
    if port:
        read(p, end_of(place, port), "port %d at %s" % (port, p.txn.responder), info)

def on_port_records(p):
    records = table_of(p)
    if records and records in port_tables:
        return
    port_tables[records] = True
    for record in p.response.port_info_record:
        if record.port_num and (record.port_info.port_state or 0) > 1:
            place = "LID %d" % record.endport_lid
            read(p, end_of(place, record.port_num), "port %d at %s" % (record.port_num, place), record.port_info)

# Sweeps repeat, and only what they find anew is worth a handler.
new_node = changed(
    ["response.node_info.node_guid", "response.node_info.local_port_num"],
    key = ["txn.responder", "from_here"],
    when = "answer && known(response.node_info.local_port_num)",
    first = True,
)
new_port = changed(
    ["response.port_info.lid", "response.port_info.link_width_active", "response.port_info.speed"],
    key = ["txn.responder", "from_here", "smp.port"],
    when = "answer && response.port_info.port_state > DOWN",
    first = True,
)

on(new_node, on_node_info)
on(new_port, on_port_info)
on("txn.status == 0 && response.link_record", on_link_records)
on("txn.status == 0 && response.port_info_record", on_port_records)

def gather_links():
    """Returns each link once, with the readings of one end or of both."""
    links, done = [], set()
    for end, reading in readings.items():
        if end in done:
            continue
        peer = peers.get(end)
        ends = [reading]
        if peer in readings:
            ends.append(readings[peer])
            done.add(peer)
        names = [hex(node, width = 16) if type(node) == "int" else str(node) for node, _ in [end, peer or end]]
        subject = min("%s port %d" % (names[0], end[1]), "%s port %d" % (names[1], (peer or end)[1]))
        links.append(struct(ends = ends, mode = min([e.mode for e in ends], key = rate), subject = subject))
    return links

def best_mode(link):
    """Returns the best mode that all the known ends allow."""
    lanes, speed = link.mode
    widths = [count for bit, count in LANES.items() if all([e.widths & bit for e in link.ends])]
    speeds = [bit for bit in SPEED_NAMES if all([e.speeds & bit for e in link.ends])]

    # Split cables and half-rate adapters run two lanes on purpose.
    return (lanes if lanes == 2 else max(widths + [lanes]), max(speeds + [speed]))

def shortfall(link, counts, usual):
    """Says what shows that a link is slow, or returns None."""
    best = best_mode(link)
    if len(link.ends) == 2 and best != link.mode:
        return "both ends allow %s" % spell(best)
    if rate(link.mode) < rate(usual) and counts[usual] >= MAJORITY * counts[link.mode]:
        return "%d of the %d links seen run at %s" % (counts[usual], sum(counts.values()), spell(usual))
    if link.mode[0] == 1 and best[0] > 1:
        return "the port allows %dX" % best[0]
    return None

def judge_links():
    slow_link.unknown("there are more ports than fabric_ports", readings.evicted)
    links, counts = gather_links(), {}
    for link in links:
        counts[link.mode] = counts.get(link.mode, 0) + 1
    usual = max(counts, key = counts.get) if counts else None
    for link in links:
        evidence = shortfall(link, counts, usual)
        where = " and ".join([e.name for e in link.ends])
        slow_link.check(
            not evidence,
            "the link of %s runs at %s, and %s" % (where, spell(link.mode), evidence),
            at = link.ends[0].frame,
            related = [e.frame for e in link.ends[1:]],
            subject = link.subject,
            values = {"lanes": link.mode[0], "speed": SPEED_NAMES[link.mode[1]]},
        )

on_finish(judge_links)

def obstacle(node, port, goes_on_by_lid):
    """Says why a node cannot pass an SMP on by a port, which is None at the end of the path."""
    if not node.is_switch and (port != None or goes_on_by_lid):
        return "is no switch, and cannot pass the request on"
    if port != None and port > node.ports:
        return "has %d ports, and the path leaves it by port %d" % (node.ports, port)
    return None

def on_unanswered(p):
    path = tuple(p.smp_route.initial_path[1:])
    for hop in range(1, len(path) + 1):
        node = nodes.get(path[:hop])
        reason = node and obstacle(node, path[hop] if hop < len(path) else None, p.smp.dr_dlid != 0xffff)
        if reason:
            dead_end.report("the node at hop %d %s" % (hop, reason), at = p.txn.request_frame, related = [node.frame])
            return

dead_end.judges("txn && !txn.no_request && from_here")
on("txn.no_response && from_here", on_unanswered)
