"""Names for the ends of a packet."""

def hosts(p):
    """The sender and the receiver. An IPv4-mapped GID is its address, since RoCE versions can be mixed."""
    if p.grh:
        return p.grh.sgid.removeprefix("::ffff:"), p.grh.dgid.removeprefix("::ffff:")
    if p.lrh:
        return "LID %d" % p.lrh.slid, "LID %d" % p.lrh.dlid
    return p.ip.src, p.ip.dst

def sender_of(p):
    """The first of hosts, at half the cost."""
    return hosts(p)[0] if p.grh or p.lrh else p.ip.src
