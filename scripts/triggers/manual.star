"""Records round the buffer until Enter or SIGUSR1 triggers."""

load("_common.star", "recording_params")

recording_params("manual")
