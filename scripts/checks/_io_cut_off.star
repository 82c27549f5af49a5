"""The rule that io.star and srp.star share. Each leaves out the commands that it reports as unanswered or stalled."""

cut_off = rule(
    "io.cut-off",
    "A connection does not end while a command is open",
    severity = "warning",
    subject = "{io.protocol} {io.name}",
    why = "The command fails or is repeated, and nobody knows whether a write took effect.",
    causes = ["The host or the target began to recover from an error.", "One of them was shut down under load."],
    next = "See who sent the DREQ with show -Y cm_dreq, and read that side's log.",
)
