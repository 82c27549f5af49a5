"""Holds each read, write and atomic to the memory region that its peer registered."""

qp = param("qp", 0, "The queue pair that owns the region; any if 0")
r_key = param("r_key", 0, "The region's key")
start = param("start", 0, "Its address")
size = param("size", 0, "Its length in bytes", unit = "B")

right_key = rule("region.key", "RDMA uses the region's key")
in_bounds = rule("region.bounds", "RDMA stays within the region")

def hold(header, length):
    # A request for no bytes touches no memory, so its key and address mean nothing.
    access = "%s && %s > 0" % (header, length) + (" && bth.dest_qp == %d" % qp if qp else "")
    key, va, end = header + ".r_key", header + ".va", start + size
    right_key.always(
        "%s == %d" % (key, r_key),
        when = access,
        msg = "PSN {bth.psn} has R_Key {%s}, expected %s" % (key, hex(r_key, width = 8)),
    )
    in_bounds.always(
        "%s >= %d && %s <= %d && %s <= %d - %s" % (va, start, va, end, length, end, va),
        when = access,
        msg = "PSN {bth.psn} takes {%s} bytes at {%s}, outside %s to %s" % (length, va, hex(start), hex(end)),
    )

hold("reth", "reth.dma_length")
hold("atomic_eth", "8")
