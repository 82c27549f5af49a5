"""Triggers on the first NAK."""

load("_common.star", "recording_params")

reason = param("reason", "", "Only a NAK with this reason, such as REMOTE_ACCESS_ERROR; any if not given")

recording_params()
trigger("aeth.kind == NAK" + (" && aeth.reason == " + reason if reason else ""))
