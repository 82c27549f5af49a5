"""Holds each read, write and atomic to the memory region that its peer registered."""

param("qp", 0, "The queue pair that owns the region; any if 0")
param("r_key", 0, "The region's key")
param("start", 0, "Its address")
param("size", 0, "Its length in bytes", unit = "B")

let(
    key = "choose(reth, reth.r_key, atomic_eth.r_key)",
    address = "choose(reth, reth.va, atomic_eth.va)",
    length = "choose(reth, reth.dma_length, 8)",
    end = "param.start + param.size",
    # A request for no bytes touches no memory, so its key and address mean nothing.
    access = "(reth || atomic_eth) && length > 0 && (param.qp == 0 || bth.dest_qp == param.qp)",
)

rule("region.key", "RDMA uses the region's key").always(
    "key == param.r_key",
    when = "access",
    msg = "PSN {bth.psn} has R_Key {key:hex}, expected {param.r_key:hex}",
)
rule("region.bounds", "RDMA stays within the region").always(
    "address >= param.start && address <= end && length <= end - address",
    when = "access",
    msg = "PSN {bth.psn} takes {length} bytes at {address:hex}, outside {param.start:hex} to {end:hex}",
)
