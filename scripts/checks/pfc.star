"""Priority flow control. A pause frame replaces the timer of each priority that it names."""

link_gbps = param("link_gbps", 0, "The link's speed, which gives a pause its length; 0 if it is not known")
pfc_storm = param("pfc_storm", 100 * ms, "Longest time that a priority may stay paused")
pfc_reaction = param("pfc_reaction", 10 * us, "Time for a pause to take hold, with the frames in flight")
pfc_misses = param("pfc_misses", 3, "Pause frames that must be ignored, unless the capture is lossless")
pfc_dscp = param("pfc_dscp", "", "Priorities of DSCP values, as in 26:3,48:6; otherwise a VLAN tag gives the priority")
pfc_tap = param("pfc_tap", False, "Channels 0 and 1 are the two directions of one link, 2 and 3 of the next")
pfc_ports = param("pfc_ports", 1000, "Senders of pause frames that are followed")

QUANTUM_BITS = 512

# Without the link's speed, a pause surely lasts its length on the fastest link, and may last that on the slowest.
FASTEST, SLOWEST = (link_gbps, link_gbps) if link_gbps else (1600, 1)

def priorities_by_dscp():
    pairs = [pair.strip().split(":") for pair in pfc_dscp.split(",") if pair]
    if not all([len(pair) == 2 and pair[0].isdigit() and pair[1].isdigit() and int(pair[0]) < 64 and int(pair[1]) < 8 for pair in pairs]):
        fail("pfc_dscp=%s: expected pairs of a DSCP below 64 and a priority below 8, as in 26:3,48:6" % pfc_dscp)
    return {int(dscp): int(priority) for dscp, priority in pairs}

BY_DSCP = priorities_by_dscp()

storm = rule(
    "roce.pfc-storm",
    "No priority stays paused for long",
    severity = "warning",
    why = "Nothing moves on that priority, and the pause spreads from switch to switch until unrelated flows stop too.",
    causes = [
        "The pausing adapter has stalled, or its host does not keep up.",
        "Paused buffers wait for each other in a loop.",
    ],
    next = "Follow the pause counters (ethtool -S) to the port where they start, and turn on the switches' PFC watchdog.",
)

ignored = rule(
    "roce.pfc-ignored",
    "No data is sent on a paused priority",
    severity = "warning",
    why = "The receiver's buffer overflows, so a priority that is meant to be lossless drops packets.",
    causes = [
        "PFC is off for that priority at the sender.",
        "One side takes the priority from the DSCP and the other from the VLAN tag.",
    ],
    next = "Compare the PFC and trust settings of both ports (dcb pfc show, mlnx_qos).",
)

ports = {}  # each pausing port's eight pauses
watch = state(until = 0)

def new_pause():
    """An unbroken pause of one priority. `breaches` has the first data after each of its frames."""
    return state(since = now(), first_frame = None, frame = None, until = now(), maybe_since = now(), maybe_until = now(), storm = False, doubted = False, breaches = [])

def judge_breaches(priority, pause):
    # The end of the pause may have been recorded late.
    end = min(now(), pause.until) - capture().skew
    breaches = [breach for breach in pause.breaches if breach.time < end]
    if len(breaches) >= (1 if capture().lossless else pfc_misses):
        message = "data is sent on priority %d after %s of pause, expected none after %s" % (priority, duration(breaches[0].time - pause.since), duration(pfc_reaction))
        ignored.check(False, message, at = breaches[0].frame, related = [pause.first_frame] + [breach.frame for breach in breaches[1:]])
    elif pause.breaches:
        ignored.unknown("the end of the pause may have been recorded late, or not at all")

def is_new_storm(pause):
    if pause.storm:
        return False
    pause.storm = min(now(), pause.until) - pause.since > pfc_storm
    if not pause.storm and not pause.doubted and min(now(), pause.maybe_until) - pause.maybe_since > pfc_storm:
        pause.doubted = True
        storm.unknown("a pause's length depends on the link's speed; give -p link_gbps")
    return pause.storm

def renew(pause, priority, quanta, frame):
    """Returns the pause that is in force after a frame, or None."""
    time = now()
    if pause and (not quanta or time > pause.until):
        judge_breaches(priority, pause)
    if not quanta:
        return None
    if not pause or time > pause.until:
        before, pause = pause, new_pause()
        pause.first_frame = frame
        if before and time <= before.maybe_until:
            pause.maybe_since, pause.doubted = before.maybe_since, before.doubted
    pause.frame = frame
    pause.until, pause.maybe_until = time + quanta * QUANTUM_BITS // FASTEST, time + quanta * QUANTUM_BITS // SLOWEST
    watch.until = max(watch.until, pause.until)

    # Data can be judged only once a pause has outlasted the skew.
    if pause.until - pause.since > pfc_reaction + capture().skew:
        data.resume()
    return pause

def on_pfc(p):
    port = p.frame.channel if pfc_tap else p.eth.src
    if port not in ports:
        if len(ports) >= pfc_ports:
            storm.unknown("there are more pausing ports than pfc_ports")
            return
        ports[port] = [None] * 8
    pauses, enabled, storms = ports[port], p.pfc.enabled, {}
    for priority, quanta in enumerate(p.pfc.quanta):
        if enabled >> priority & 1:
            if pauses[priority] and is_new_storm(pauses[priority]):
                storms[str(priority)] = pauses[priority].first_frame
            pauses[priority] = renew(pauses[priority], priority, quanta, p.frame.number)
    if storms:
        message = "{eth.src} has kept priority %s paused for over %s" % (", ".join(storms), duration(pfc_storm))
        storm.check(False, message, related = sorted(set(storms.values())))
    else:
        storm.check(True)

def priority_of(p):
    dscp = 0 if p.grh else p.ip.dscp
    if BY_DSCP:
        return BY_DSCP.get(dscp)

    # A port may trust either mark, so they must not disagree.
    return p.vlan.priority if p.vlan and dscp // 8 in (0, p.vlan.priority) else None

def on_data(p):
    time = now()
    if time > watch.until:
        data.pause()
        return

    # A pause binds only the link's other end, so the frame must be known to go to the pausing port.
    port = p.frame.channel ^ 1 if pfc_tap else p.eth.dst
    if port not in ports:
        return
    priority = priority_of(p)
    if priority == None:
        ignored.unknown("the frame's priority is not known; give -p pfc_dscp")
        return
    pause = ports[port][priority]
    if not pause or time > pause.until or time - pause.since <= pfc_reaction + capture().skew:
        ignored.check(True)
    elif len(pause.breaches) < pfc_misses and (not pause.breaches or pause.breaches[-1].frame < pause.frame):
        pause.breaches.append(struct(frame = p.frame.number, time = time))

def finish():
    for pauses in ports.values():
        for priority, pause in enumerate(pauses):
            if pause:
                judge_breaches(priority, pause)

data = on("eth && roce", on_data, paused = True)
on("eth && has(pfc.quanta[7])", on_pfc)
on_finish(finish)
