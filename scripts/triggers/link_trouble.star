"""Triggers when a port loses its carrier, or the capturing hardware flags a frame."""

load("_common.star", "recording_params")

kinds = param("kinds", "DOWN, ERROR", "Any of DOWN, UP and ERROR, parted by commas")

recording_params()
trigger("link.kind in {%s}" % kinds)
