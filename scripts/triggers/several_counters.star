"""Counts several events side by side, and triggers when one count is reached, or all are."""

load("_common.star", "conditions_param", "recording_params")

events = conditions_param("events", "aeth.kind == NAK; aeth.kind == RNR_NAK", "What each counter counts")
counts = param("counts", [2, 3], "The count for each event, parted by commas")
need_all = param("all", False, "Wait for every counter instead of the first")

if len(counts) != len(events):
    fail("there are %d events and %d counts; give one count for each event" % (len(events), len(counts)))

recording_params()
counters = [counter(event, n) for event, n in zip(events, counts)]
trigger(all_of(*counters) if need_all else any_of(*counters))
