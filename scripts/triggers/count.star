"""Triggers on the n-th occurrence of an event."""

load("_common.star", "per_param", "recording_params")

event = param("event", "aeth.kind == NAK", "What to count")
n = param("n", 3, "The occurrence that triggers")
within = param("within", None, "The time in which all n must fall; any if not given", unit = "ns")

recording_params()
trigger(counter(event, n, per = per_param(), within = within))
