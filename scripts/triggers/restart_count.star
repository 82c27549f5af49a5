"""Triggers on the n-th occurrence of an event; another event starts the count again."""

load("_common.star", "per_param", "recording_params")

event = param("event", "aeth.kind == RNR_NAK", "What to count")
n = param("n", 3, "The occurrence that triggers")
restart = param("restart", "aeth.kind == ACK", "What sets the count to zero")

recording_params()
trigger(counter(event, n, per = per_param(), restart = restart))
