"""The nodes, links and names that subnet management reveals, and words for them."""

fabric_ports = param("fabric_ports", 200000, "Ports, and routes to nodes, that are remembered")

NODE = enum("node_info.node_type")
STATE = enum("port_info.port_state")

# A place is how a node was reached: a path from the tapped port, as a tuple, or a text such as "LID 7".
# An end of a link is (the node's GUID or else its place, the port's number).
nodes = table(max_keys = fabric_ports)  # by place
peers = table(max_keys = fabric_ports)  # by end: the other end
names = table(max_keys = fabric_ports)  # by GUID, or else by place
lids = table(max_keys = fabric_ports)  # by GUID
paths = table(max_keys = fabric_ports)  # by GUID: the shortest

port_states = table(max_keys = fabric_ports)  # by GUID or place: a dict by port

# The SA's tables of nodes are read only when a finding needs a name.
node_tables = table(max_keys = 256)

# Sweeps repeat, and an SA table that has been read says nothing new until more is known of the nodes.
latest = state(link_table = None, namings = 0)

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
    latest.namings += 1
    latest.link_table = None

def give_lid(node, lid):
    name_node("LID %d" % lid, node)
    lids[node.guid] = lid

def note_state(place, port, port_state, frame):
    """Keeps whether a port is up, the frame that first showed it, and whether that was a change."""
    ports, up = port_states.setdefault(end_of(place, 0)[0], {}), port_state > STATE.DOWN
    if port not in ports:
        # A port that a subnet manager has not yet armed has only just come up.
        ports[port] = (up, frame, port_state == STATE.INIT)
    elif ports[port][0] != up:
        ports[port] = (up, frame, True)

def table_of(p):
    """Returns all that the records of an SA response are read from, or None if the capture lacks some."""
    sa = p.response.sa
    return sa.data and (sa.stride, sa.data)

def _join(a, b):
    peers[a] = b
    peers[b] = a

def _node(info, frame):
    return struct(guid = info.node_guid, is_switch = info.node_type == NODE.SWITCH, ports = info.num_ports, frame = frame)

def _on_node_info(p):
    place, info = place_of(p), p.response.node_info
    node = _node(info, p.txn.response_frame)
    name_node(place, node)
    if type(place) != "tuple":
        return
    if node.guid not in paths or len(place) < len(paths[node.guid]):
        paths[node.guid] = place
    if place:
        _join(end_of(place[:-1], place[-1]), end_of(place, info.local_port_num))

def _on_description(p):
    names[end_of(place_of(p), 0)[0]] = p.response.node_description.description

def _on_link_records(p):
    records = table_of(p)
    if records and records == latest.link_table:
        return
    latest.link_table = records
    for link in p.response.link_record:
        if link.to_lid:
            _join(end_of("LID %d" % link.from_lid, link.from_port), end_of("LID %d" % link.to_lid, link.to_port))

def _on_node_records(p):
    node_tables[p.response.node_record[0].lid, p.txn.records] = p

# Only what a sweep finds anew is worth a handler.
_new_node = changed(
    ["response.node_info.node_guid", "response.node_info.local_port_num"],
    key = ["txn.responder", "from_here"],
    when = "answer && known(response.node_info.local_port_num)",
    first = True,
)
_new_name = changed(
    "response.node_description.description",
    key = ["txn.responder", "from_here"],
    when = "answer && known(response.node_description.description)",
    first = True,
)

on(_new_node, _on_node_info)
on(_new_name, _on_description)
on("txn.status == 0 && response.link_record", _on_link_records)
on("txn.status == 0 && response.node_record", _on_node_records)

def _read_node_tables():
    for p in node_tables.values():
        for record in p.response.node_record:
            if record.lid and record.node_description and record.node_description.description:
                names["LID %d" % record.lid] = record.node_description.description
                names[record.node_info.node_guid] = record.node_description.description
                lids[record.node_info.node_guid] = record.lid
    node_tables.clear()

def _spell(place):
    return "path " + ",".join(["0"] + [str(port) for port in place]) if type(place) == "tuple" else place

def _guid(who):
    return who if type(who) == "int" else nodes[who].guid if who in nodes else None

def name_of(who):
    """Returns the description of a node, given by GUID or by place, or else its GUID, or None."""
    _read_node_tables()
    guid = _guid(who)
    known_as = [guid, who, paths.get(guid), "LID %d" % lids[guid] if guid in lids else None]
    found = [names[key] for key in known_as if names.get(key)]
    if found:
        return found[0].replace("{", "{{").replace("}", "}}")  # a message is a template
    return guid and "node " + hex(guid, width = 16)

def node_words(who):
    """Such as "leaf2 (LID 6, path 0,1,7,3)", or only the place if the trace has shown no more."""
    name, guid = name_of(who), _guid(who)
    if not name:
        return _spell(who)
    lid = who if type(who) == "string" else guid in lids and "LID %d" % lids[guid]
    path = who if type(who) == "tuple" else paths.get(guid)
    ways = [_spell(way) for way in [lid or None, path] if way != None]
    return "%s (%s)" % (name, ", ".join(ways)) if ways else name

def port_words(who, port):
    return "port %d %s %s" % (port, "of" if name_of(who) else "at", node_words(who))

def far_end_words(who, port):
    """Says where a port's link leads, in words to append, which are empty if that is not known."""
    peer = peers.get((_guid(who) or who, port))
    return ", which leads to port %d of %s" % (peer[1], name_of(peer[0]) or _spell(peer[0])) if peer else ""

def target_words(p):
    """Names the node that a request goes to, or else the last one on its way that is known. Empty if none is."""
    if not p.txn.responder:
        return ""
    place = place_of(p)
    name = name_of(place)
    if name:
        return "it went to %s" % node_words(place)
    if type(place) == "tuple":
        for hops in range(len(place) - 1, 0, -1):
            if place[:hops] in nodes:
                return "its route leaves by port %d of %s" % (place[hops], name_of(place[:hops]))
    return ""
