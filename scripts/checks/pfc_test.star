load("_testing.star", "roce")
load("_testing_story.star", "cannot_tell", "finds", "judged", "passes")

PAUSER = "02:00:00:00:00:02"

def pause(time, quanta = 0xffff, enabled = 1 << 3):
    """At 10 Gb/s the longest pause lasts 3.36 ms."""
    return packet(eth = {"src": PAUSER, "dst": "01:80:c2:00:00:01"}, pfc = {"enabled": enabled, "quanta": [quanta] * 8}, time = time, channel = 1)

def data(time, priority = 3, to = PAUSER, dscp = 0):
    return roce(eth = {"dst": to}, vlan = {"priority": priority}, ip = {"dscp": dscp}, time = time)

def run(frames, link_gbps = 10, **options):
    return judged("pfc.star", trace(frames), link_gbps = link_gbps, **options)

def every(gap, count, **changes):
    return [pause(n * gap, **changes) for n in range(count)]

def during_pause(**changes):
    """Data after each of four pause frames, of which the first comes within the skew."""
    return [frame for n in range(4) for frame in (pause(n * 2 * ms), data(n * 2 * ms + 500 * us, **changes))] + [pause(8 * ms, 0)]

def test_storm_fails_once():
    finds("roce.pfc-storm@35", run(every(3 * ms, 80, enabled = 0x18)), "priority 3, 4 paused for over 100 ms")

def test_storm_in_a_linux_cooked_capture():
    cooked = {"address": unhex("0200000000020000")}
    frames = [packet(sll = cooked, pfc = {"enabled": 8, "quanta": [0xffff] * 8}, time = n * 3 * ms) for n in range(80)]
    finds("roce.pfc-storm@35", run(frames), PAUSER + " has kept priority 3")

def test_storm_allows_pauses_that_run_out_or_are_lifted():
    passes("roce.pfc-storm", run(every(4 * ms, 80)))
    passes("roce.pfc-storm", run([pause(n * 3 * ms, 0 if n == 30 else 0xffff) for n in range(60)]))

def verdict(frames, **capture):
    result = verify("pfc.star", frames, capture = capture)
    return [f.severity for f in result.findings if f.rule == "roce.pfc-storm"]

def flow(**changes):
    """A pause each millisecond, with data between."""
    return [frame for t in range(150) for frame in (pause(t * ms), data(t * ms + 500 * us, **changes))]

def test_storm_is_sure_if_no_speed_lets_the_pauses_run_out():
    finds("roce.pfc-storm@27", run(every(40 * us, 80), link_gbps = 0, pfc_storm = 1 * ms), "priority 3")

def test_silence_between_pauses_shows_a_storm_at_an_unknown_speed():
    assert.eq(verdict([data(0)] + every(1 * ms, 150)), ["error"])
    assert.eq(verdict(every(1 * ms, 150) + [data(200 * ms)]), ["error"])
    assert.eq(verdict(flow(priority = 2)), ["error"])

def test_data_between_pauses_shows_that_they_ran_out():
    assert.eq(verdict(flow()), [])
    assert.eq(verdict(flow(), exact = True), [])
    assert.eq(verdict([data(0)] + every(4 * ms, 50)), [])

def test_a_storm_that_the_capture_cannot_settle_is_a_warning():
    assert.eq(verdict(every(1 * ms, 150)), ["warning"])
    assert.eq(verdict(flow(to = "02:00:00:00:00:09")), ["warning"])
    assert.eq(verdict(every(1 * ms, 150), exact = True), ["error"])

def test_the_pausing_port_may_send_other_traffic_than_roce():
    other = packet(eth = {"src": PAUSER, "dst": "02:00:00:00:00:09"}, udp = {"dst_port": 53}, time = 50500 * us)
    pauses = every(1 * ms, 150)
    assert.eq(verdict([data(0)] + pauses[:51] + [other] + pauses[51:]), ["error"])

def test_a_mirrored_pause_is_no_traffic():
    tunnel = {"eth": [{}, {"src": PAUSER}], "ip": {"protocol": "GRE", "dscp": 24}, "gre": {"protocol": "ETHERNET"}}
    pauses = [packet(pfc = {"enabled": 8, "quanta": [0xffff] * 8}, time = n * ms, **tunnel) for n in range(150)]
    assert.eq(verdict([data(0)] + pauses), ["error"])

def test_a_pause_of_the_whole_link_storms_too():
    pauses = [packet(eth = {"src": PAUSER}, pause = {"quanta": 0xffff}, time = n * 3 * ms) for n in range(40)]
    finds("roce.pfc-storm@35", run(pauses), "priority 0, 1, 2, 3, 4, 5, 6, 7 paused")

def test_ignored_reads_the_priority_of_an_untagged_frame_from_its_dscp():
    untagged = roce(eth = {"dst": PAUSER}, ip = {"dscp": 26}, time = 1500 * us)
    frames = trace([pause(0), untagged, pause(3 * ms, 0)]).snap(60)
    result = verify("pfc.star", frames, params = {"link_gbps": 10}, capture = {"exact": True})
    finds("roce.pfc-ignored@2", result, "priority 3")
    assert.eq(result.verdict, "fail")

def test_ignored_fails_once():
    finds("roce.pfc-ignored@4", run(during_pause()), "priority 3 after 2.5 ms of pause")
    finds("roce.pfc-ignored@4", run(during_pause(priority = 0, dscp = 26), pfc_dscp = "26:3"), "priority 3")
    finds("roce.pfc-ignored@4", run(during_pause(to = "02:00:00:00:00:09"), pfc_tap = True), "priority 3")
    finds("roce.pfc-ignored@2", run([pause(0), data(1500 * us), pause(3 * ms, 0)], lossless = True), "after 1.5 ms")

def test_ignored_allows_other_priorities_and_frames_in_flight():
    passes("roce.pfc-ignored", run(during_pause(priority = 2)))
    passes("roce.pfc-ignored", run([pause(0), data(5 * us), pause(2 * ms, 0), data(2100 * us), data(9 * ms)], lossless = True))

def test_ignored_does_not_blame_the_capture():
    cannot_tell("roce.pfc-ignored", run(during_pause(dscp = 48)))
    cannot_tell("roce.pfc-ignored", run([pause(0), data(1500 * us), data(1600 * us), data(1700 * us), data(9 * ms)]))
    cannot_tell("roce.pfc-ignored", run([pause(0), data(1500 * us), pause(1600 * us, 0)], lossless = True))

def test_a_bad_dscp_table_is_refused():
    assert.fails(lambda: run([pause(0)], pfc_dscp = "26:9"), "expected pairs")

def stream(silence):
    """Pause frames too far apart to join up on the fastest link, with data that stops for so long after each."""
    frames = []
    for time in range(0, 4 * ms, 200 * us):
        frames += [pause(time)] + [data(time + t) for t in range(silence + 1, 200 * us, 20 * us)]
    return frames

def test_ignored_needs_no_speed_if_the_data_never_stops():
    result = run(stream(0), link_gbps = 0)
    assert.eq([f.rule for f in result.findings], ["roce.pfc-ignored"])
    assert.contains(result.findings[0].message, "192.0.2.1 sends data on priority 3 at all times")
    cannot_tell("roce.pfc-ignored", run(stream(41 * us), link_gbps = 0))
