"""Triggers when one event has come so many times, and after that another."""

load("_common.star", "per_param", "recording_params")

first = param("first", "reth", "What to count first")
first_n = param("first_n", 2, "How often it must come")
then = param("then", "aeth.kind == NAK", "What to count after that")
then_n = param("then_n", 2, "How often that must come")

recording_params()
trigger(sequence(counter(first, first_n), counter(then, then_n), per = per_param()))
