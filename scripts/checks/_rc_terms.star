"""Terms that the rules on connections share."""

let(
    is_request = "rc && !bth.response",
    is_response = "rc && bth.response",
    reliable = "rc && bth.service != UC",
    is_ack = "rc && bth.operation == ACKNOWLEDGE",
    read_response = "bth.operation in {0x0d..0x10}",
    # A pair that rests on one PSN may be wrong, unless the capture holds every request.
    unsure_pair = "conn.provisional && !capture.exact",
)

PACKET = "{bth.opcode}, QP {bth.dest_qp}, PSN {bth.psn}"

# A fault that ends the connection, or that every packet repeats, is told once.
PER_DIRECTION = ["conn.id", "conn.direction"]

# A bench's responder may go on after a packet that would end a real connection, so in a dump each one is told.
PER_DIRECTION_OR_SIMULATED_FRAME = PER_DIRECTION + ["choose(capture.simulated, frame.number, 0)"]
