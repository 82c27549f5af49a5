"""Triggers when traffic that had begun stops for too long."""

load("_common.star", "per_param", "recording_params")

event = param("event", "bth", "The traffic that should keep coming")
gap = param("gap", 1 * s, "The longest pause that is no silence", unit = "ns")

recording_params()
trigger(rule("trigger.silence", "The traffic keeps coming").expect(
    after = event,
    then = event,
    per = per_param(),
    within = gap,
    msg = "silence for more than " + duration(gap),
))
