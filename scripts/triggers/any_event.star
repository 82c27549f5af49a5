"""Triggers on whichever event of a set comes first."""

load("_common.star", "conditions_param", "recording_params")

events = conditions_param("events", "aeth.kind == NAK; aeth.kind == RNR_NAK", "The events")

recording_params()
trigger(any_of(*events))
