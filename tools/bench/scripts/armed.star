"""A three-step sequence for each QP, whose last step never comes."""

recording(buffer = param("buffer", 16 * MB, "Bytes of history"), trigger_position = 100)
trigger(sequence(
    "bth.opcode == RC_RDMA_WRITE_ONLY",
    "bth.opcode == RC_SEND_ONLY",
    "bth.opcode == RC_COMPARE_SWAP",
    per = "bth.dest_qp",
))
