"""Names for the ends of a packet."""

# The ends of a dump whose frames start after the addresses, by direction.
_SIDES = {0: ("design", "bench"), 1: ("bench", "design"), None: ("host", "host")}

def hosts(p):
    """The sender and the receiver. An IPv4-mapped GID is its address, since RoCE versions can be mixed."""
    if p.grh:
        return p.grh.sgid.removeprefix("::ffff:"), p.grh.dgid.removeprefix("::ffff:")
    if p.lrh:
        return "LID %d" % p.lrh.slid, "LID %d" % p.lrh.dlid
    if p.ip:
        return p.ip.src, p.ip.dst
    return _SIDES[p.get("frame.direction")]

def sender_of(p):
    """The first of hosts, at half the cost."""
    return hosts(p)[0] if p.grh or p.lrh or not p.ip else p.ip.src
