"""Names for the ends of a packet, and tables of bounded size to keep under them."""

def hosts(p):
    """The sender and the receiver. An IPv4-mapped GID is its address, since RoCE versions can be mixed."""
    if p.grh:
        return p.grh.sgid.removeprefix("::ffff:"), p.grh.dgid.removeprefix("::ffff:")
    if p.lrh:
        return "LID %d" % p.lrh.slid, "LID %d" % p.lrh.dlid
    return p.ip.src, p.ip.dst

def recent(size, on_forget = None):
    """A table that holds at least the `size` latest entries, and at most twice as many."""
    return state(new = {}, old = {}, size = size, on_forget = on_forget)

def recall(table, key):
    """The value of a key, or None."""
    if key in table.new:
        return table.new[key]
    return table.old[key] if key in table.old else None

def remember(table, key, value):
    if len(table.new) >= table.size:
        if table.on_forget:
            for forgotten in table.old.values():
                table.on_forget(forgotten)
        table.old, table.new = table.new, {}
    table.new[key] = value
