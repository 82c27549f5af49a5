"""Signals each occurrence of an event on an output, and triggers on the first."""

load("_common.star", "recording_params")

event = param("event", "aeth.kind == NAK", "What to signal")
line = param("output", "trig_out", "trig_out or gp_out")
shape = param("shape", "pulse_high", "pulse_high, pulse_low or toggle")

recording_params()
output(line, event, shape = shape)
trigger(event)
