"""Holds each RDMA request to the memory region that its peer registered."""

qp = param("qp", 0, "The queue pair that owns the region; any if 0")
r_key = param("r_key", 0, "The region's key")
start = param("start", 0, "Its address")
size = param("size", 0, "Its length in bytes")

# A request for no bytes touches no memory, so its key and address mean nothing.
ACCESS = "reth.dma_length > 0" + (" && bth.dest_qp == %d" % qp if qp else "")

rule("region.key", "RDMA uses the region's key").always(
    "reth.r_key == %d" % r_key,
    when = ACCESS,
    msg = "PSN {bth.psn} has R_Key {reth.r_key}, expected " + hex(r_key, width = 8),
)
rule("region.bounds", "RDMA stays within the region").always(
    "reth.va >= %d && reth.va <= %d && reth.dma_length <= %d - reth.va" % (start, start + size, start + size),
    when = ACCESS,
    msg = "PSN {bth.psn} takes {reth.dma_length} bytes at {reth.va}, outside %s to %s" % (hex(start), hex(start + size)),
)
