"""Keeps the traffic around the third NAK on one connection."""

recording(before = param("before", 1000, "Frames to keep before"), after = param("after", 100, "Frames to keep after"))
trigger(counter("aeth.kind == NAK", 3, per = "conn.id"))
