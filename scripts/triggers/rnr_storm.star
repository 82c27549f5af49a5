"""Triggers when one connection is told again and again that the receiver is not ready."""

load("_common.star", "recording_params")

n = param("n", 3, "RNR NAKs on one connection that make a storm")
within = param("within", 1 * s, "The time in which they must fall", unit = "ns")

recording_params()

# A flow whose peer is not known has a connection number of its own.
trigger(counter("aeth.kind == RNR_NAK", n, per = "conn.id", within = within))
