"""Triggers when events have come in a given order, with no restarting event between them."""

load("_common.star", "conditions_param", "per_param", "recording_params")

steps = conditions_param("steps", "aeth.kind == RNR_NAK; aeth.kind == NAK", "The events in order")
restart = param("restart", "aeth.kind == ACK", "What sends the sequence back to its first step")

recording_params()
trigger(sequence(per = per_param(), restart = restart, *steps))
