"""Triggers when an Acme power supply fails, and keeps the two frames before."""

decoder("acme_psu.dec")

recording(before = 2, after = 0)
trigger("acme_psu.state == FAULT")
