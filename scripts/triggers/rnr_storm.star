"""Triggers when one queue pair is told again and again that the receiver is not ready."""

load("_common.star", "recording_params")

n = param("n", 3, "RNR NAKs to one queue pair that make a storm")
within = param("within", 1 * s, "The time in which they must fall")

def storm(carrier, address):
    return counter("aeth.kind == RNR_NAK && " + carrier, n, per = [address, "bth.dest_qp"], within = within)

recording_params()

# A queue pair's number is unique only at its address, and each kind of link has its own addresses.
trigger(any_of(
    storm("!grh && !lrh", "ip.dst"),
    storm("grh", "grh.dgid"),
    storm("lrh && !grh", "lrh.dlid"),
))
