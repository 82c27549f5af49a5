"""The links and routes that subnet management reveals."""

load(
    "_topology.star",
    "end_of",
    "fabric_ports",
    "give_lid",
    "latest",
    "name_of",
    "nodes",
    "note_state",
    "peers",
    "place_of",
    "port_words",
    "table_of",
)

STATE = enum("port_info.port_state")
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

readings = table(max_keys = fabric_ports)  # by end: the slowest at which it was seen

# The SA's tables that have been read, with how much was known of the nodes then.
port_tables = table(max_keys = 16)

def rate(mode):
    lanes, speed = mode
    return lanes * LANE_GBPS[SPEED_NAMES[speed]]

def spell(mode):
    lanes, speed = mode
    return "%dX %s" % (lanes, SPEED_NAMES[speed])

def read(p, place, port, info):
    end = end_of(place, port)
    if info.link_width_active not in LANES or info.speed not in SPEED_NAMES or info.usable_speeds == None:
        return
    mode = (LANES[info.link_width_active], info.speed)
    if end not in readings or rate(mode) < rate(readings[end].mode):
        readings[end] = struct(
            place = place,
            port = port,
            mode = mode,
            widths = info.usable_widths,
            speeds = info.usable_speeds,
            frame = p.txn.response_frame,
        )

def on_port_info(p):
    place, info, port = place_of(p), p.response.port_info, p.smp.port
    if place in nodes and info.lid and (port == 0 or not nodes[place].is_switch):
        give_lid(nodes[place], info.lid)

    # Port 0 has no link on a switch. On an adapter it stands for the port that was asked.
    if port == 0 and place in nodes and not nodes[place].is_switch:
        port = info.local_port_num
    if port:
        note_state(place, port, info.port_state, p.txn.response_frame)
    if port and info.port_state > STATE.DOWN:
        read(p, place, port, info)

def on_port_records(p):
    records = table_of(p)
    if records and port_tables.get(records) == latest.namings:
        return
    port_tables[records] = latest.namings
    for record in p.response.port_info_record:
        if record.port_num and (record.port_info.port_state or 0) > 1:
            read(p, "LID %d" % record.endport_lid, record.port_num, record.port_info)

# Sweeps repeat, and only what they find anew is worth a handler.
new_port = changed(
    [
        "response.port_info.lid",
        "response.port_info.link_width_active",
        "response.port_info.speed",
        "response.port_info.port_state > DOWN",
    ],
    key = ["txn.responder", "from_here", "smp.port"],
    when = "answer && response.port_info.port_state >= DOWN",
    first = True,
)

on(new_port, on_port_info)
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

def describe(link, evidence):
    where = " and ".join([port_words(e.place, e.port) for e in link.ends])
    return "the link of %s runs at %s, and %s" % (where, spell(link.mode), evidence)

def judge_links():
    slow_link.unknown("there are more ports than fabric_ports", readings.evicted)
    links, counts = gather_links(), {}
    for link in links:
        counts[link.mode] = counts.get(link.mode, 0) + 1
    usual = max(counts, key = counts.get) if counts else None
    for link in links:
        evidence = shortfall(link, counts, usual)
        slow_link.check(
            not evidence,
            describe(link, evidence) if evidence else "",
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
            text = "%s at hop %d %s" % (name_of(path[:hop]), hop, reason)
            dead_end.report(text, at = p.txn.request_frame, related = [node.frame])
            return

dead_end.judges("txn && !txn.no_request && from_here")
on("txn.no_response && from_here", on_unanswered)
