"""Reliable connections: their requests, their responses, and recovery from loss."""

load("_rc_recovery.star", "judge_recovery")
load("_rc_requests.star", "judge_requests")
load("_rc_responses.star", "judge_responses")

judge_recovery()
judge_requests()
judge_responses()
