"""Records from the first frame until the buffer is full."""

load("_common.star", "recording_params")

recording_params("snapshot")
