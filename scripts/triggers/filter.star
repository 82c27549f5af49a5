"""Stores only the packets of interest: from the start, or around an event."""

load("_common.star", "recording_params")

event = param("event", "", "What triggers, whether or not it passes the filters; a snapshot if not given")
flow_control = param("flow_control", False, "Store flow-control packets too")

recording_params("event" if event else "snapshot")
if not flow_control:
    filter_out("link.kind == FLOW_CONTROL")
if event:
    trigger(event)
