"""Triggers on an edge at a trigger input of the breakout."""

load("_common.star", "recording_params")

line = param("input", "trig_in0", "trig_in0 or trig_in1")
edge = param("edge", "rose", "rose or fell")
data = param("data", None, "Only while DATA 0 to 7 hold this value; any if not given")

if line not in ("trig_in0", "trig_in1") or edge not in ("rose", "fell"):
    fail("there is no input %s with the edge %s; use trig_in0 or trig_in1, and rose or fell" % (line, edge))

recording_params()
trigger("pins.%s_%s" % (line, edge) + (" && pins.data == %s" % data if data != None else ""))
