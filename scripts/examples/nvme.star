"""Gates an NVMe over Fabrics target: the shipped rules, and then its read latency and a vendor's log."""

load("builtin:checks/io.star", "COMMAND")
load("builtin:checks/nvme.star", "connect")

decoder("nvme.dec")

param("read_latency", 5 * s, "Longest time for a read", unit = "ns")

rule(
    "acme.nvme-latency",
    "A read completes in time",
    why = "The data sheet promises it.",
    causes = ["The target collects garbage", "The queue is deeper than the target can serve"],
    next = "Split the latency with stats.",
).never(
    "io.latency > param.read_latency",
    when = "io && nvme_cmd.io_opcode == READ",
    msg = "the " + COMMAND + " took {io.latency}",
    at = "io.request_frame",
)

rule(
    "acme.nvme-wear",
    "The target has spare blocks",
    why = "The next bad block loses data.",
    causes = ["The medium is worn out"],
    next = "Read the log with show -V -Y acme_wear.",
).always("acme_wear.spare_blocks > 0", msg = "{acme_wear.bad_blocks} blocks are bad, and none is spare")

latency = histogram("NVMe command latency", unit = "ns")
on("io.protocol == NVME && io.answered && !io.endless", lambda p: latency.add(p.io.latency))
on_finish(lambda: metric("NVMe Connect commands", connect.exercised))
