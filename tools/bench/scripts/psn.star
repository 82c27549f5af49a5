"""A handler on every packet that follows request PSNs per QP. psn.lua does the same."""

READ_REQUEST = 0x0c
MTU = 256

in_order = rule("bench.psn", "Each request has the expected PSN")
expected = {}

def follow(p):
    bth = p.bth
    opcode = bth.opcode
    if opcode > READ_REQUEST:
        return
    qp = bth.dest_qp
    psn = bth.psn
    if qp in expected and expected[qp] != psn:
        in_order.check(False, "QP {bth.dest_qp} skipped to PSN {bth.psn}")
    packets = 1
    if opcode == READ_REQUEST:
        packets = (p.reth.dma_length + MTU - 1) // MTU
    expected[qp] = (psn + packets) % 0x1000000

on("bth", follow)
