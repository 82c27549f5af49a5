"""Triggers when events have come in a given order."""

load("_common.star", "conditions_param", "per_param", "recording_params")

steps = conditions_param("steps", "reth; aeth.kind == NAK; aeth.kind == ACK", "The events in order")
within = param("within", None, "The longest time from each step to the next; any if not given", unit = "ns")

recording_params()
timed = steps[:1] + [step(later, within = within) for later in steps[1:]]
trigger(sequence(per = per_param(), *timed))
