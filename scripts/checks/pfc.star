"""Ethernet flow control. A pause frame replaces the timer of each priority that it names."""

load("_hosts.star", "hosts")
load("_times.star", "NO_TIMES", "if_timed")

link_gbps = param("link_gbps", 0, "The link's speed, which gives a pause its length; 0 if it is not known")
pfc_storm = param("pfc_storm", 100 * ms, "Longest time that a priority may stay paused")
pfc_reaction = param("pfc_reaction", 10 * us, "Time for a pause to take hold, with the frames in flight")
pfc_misses = param("pfc_misses", 3, "Pause frames that must be ignored, unless the capture is lossless")
pfc_dscp = param("pfc_dscp", "", "Priorities of DSCP values, as in 26:3,48:6; otherwise the VLAN tag's, or DSCP / 8")
pfc_tap = param("pfc_tap", False, "Channels 0 and 1 are the two directions of one link, 2 and 3 of the next")
pfc_ports = param("pfc_ports", 1000, "Senders of pause frames that are followed")

if link_gbps < 0 or link_gbps > 100000:
    fail("link_gbps=%d: expected a plain number of Gb/s, such as 100" % link_gbps)

QUANTUM_BITS = 512

# Without the link's speed, a pause surely lasts its length on the fastest link, and may last that on the slowest.
FASTEST, SLOWEST = (link_gbps, link_gbps) if link_gbps else (800, 10)

def priorities_by_dscp():
    priorities = {}
    for pair in [pair for pair in pfc_dscp.split(",") if pair]:
        dscp, _, priority = pair.strip().partition(":")
        if not (dscp.isdigit() and priority.isdigit() and int(dscp) < 64 and int(priority) < 8):
            fail("pfc_dscp=%s: expected pairs of a DSCP below 64 and a priority below 8, as in 26:3,48:6" % pfc_dscp)
        priorities[int(dscp)] = int(priority)
    return priorities

BY_DSCP = priorities_by_dscp()

storm = rule(
    "roce.pfc-storm",
    "No priority stays paused for long",
    spec = "IEEE 802.1Qbb; IEEE 802.3, annex 31B",
    why = "Nothing moves on that priority, and the pause spreads from switch to switch until unrelated flows stop too.",
    causes = [
        "The pausing adapter has stalled, or its host does not keep up.",
        "Paused buffers wait for each other in a loop.",
    ],
    next = "Follow the pause counters (ethtool -S) to the port where they start, and turn on the PFC watchdog.",
).judges("(pfc || pause) && capture.timed")

ignored = rule(
    "roce.pfc-ignored",
    "No data is sent on a paused priority",
    severity = "warning",
    spec = "IEEE 802.1Qbb; IEEE 802.3, annex 31B",
    why = "The receiver's buffer overflows, so a priority that is meant to be lossless drops packets.",
    causes = [
        "PFC is off for that priority at the sender.",
        "One side takes the priority from the DSCP and the other from the VLAN tag.",
    ],
    next = "Compare the PFC and trust settings of both ports (dcb pfc show, mlnx_qos).",
)

ports = {}  # each pausing port's eight pauses
watch = state(until = 0, holds_traffic = False)

def sender_of(p):
    if p.eth:
        return p.eth.src
    digits = hex(p.sll.address)
    return ":".join([digits[at:at + 2] for at in range(0, 12, 2)])

def new_stall(frame):
    """Pause frames that may each come before the last has run out, with no sign that the port receives.

    `traffic` is when a frame last passed that may have gone to the port.
    """
    return state(since = now(), frame = frame, until = now(), traffic = now(), evidence = 0)

def new_train(frame, shortest):
    """Pause frames that come at a steady pace, too far apart to join up on the fastest link.

    Each stops a sender that obeys for `shortest` at least. Whatever the link's speed and the capture's skew, that leaves
    one part of the period free of data. `phases` has the first data in each slice of the period.
    """
    return state(since = now(), latest = now(), first = frame, pace = 0, shortest = shortest, phases = {}, reported = False)

def new_pause(mac, frame, stall, train):
    """A pause of one priority that is surely unbroken. `breaches` has the first data after each of its frames."""
    return state(
        mac = mac,
        since = now(),
        until = now(),
        first = frame,
        latest = frame,
        stall = stall,
        train = train,
        breaches = [],
    )

def judge_breaches(priority, pause):
    # The end of the pause may have been recorded late.
    end = min(now(), pause.until) - capture().skew
    breaches = [breach for breach in pause.breaches if breach.time < end]
    if len(breaches) >= (1 if capture().lossless else pfc_misses):
        ignored.check(
            False,
            "%s sends data on priority %d after %s of pause, expected none after %s" %
            (breaches[0].sender, priority, duration(breaches[0].time - pause.since), duration(pfc_reaction)),
            at = breaches[0].frame,
            related = [pause.first] + [breach.frame for breach in breaches[1:]],
            severity = "error" if capture().exact else "warning",
            subject = "%s, priority %d" % (pause.mac, priority),
        )
    elif pause.breaches:
        ignored.unknown("the end of the pause may have been recorded late")

SURE, SILENT, POSSIBLE = 3, 2, 1

def storminess(pause):
    """How well the capture shows that a pause has become a storm; 0 if it has not."""
    stall = pause.stall
    if min(now(), pause.until) - pause.since > pfc_storm:
        return SURE
    end = min(now(), stall.until)
    if end - stall.since <= pfc_storm:
        return 0

    # Had the pauses run out, traffic would have passed between them.
    return SILENT if end - stall.traffic > pfc_storm else POSSIBLE

def renew(pause, priority, quanta, p):
    """Returns the pause that is in force after a frame, or None."""
    time, frame = now(), p.frame.number
    if pause and (not quanta or time > pause.until):
        judge_breaches(priority, pause)
    if not quanta:
        return None
    if not pause or time > pause.until:
        goes_on = pause and time <= pause.stall.until
        train = pause.train if pause else new_train(frame, 0)
        pause = new_pause(sender_of(p), frame, pause.stall if goes_on else new_stall(frame), train)
    pause.latest = frame
    pause.until = time + quanta * QUANTUM_BITS // FASTEST
    pause.stall.until = time + quanta * QUANTUM_BITS // SLOWEST
    if not link_gbps:
        extend_train(pause, priority)

    # Data matters only once a pause has outlasted the skew, or a stall may be growing into a storm.
    if pause.until - pause.since > pfc_reaction + capture().skew:
        watch_data(pause.until)
    if time - pause.stall.since > pfc_storm // 100 and not link_gbps:
        watch_data(pause.stall.until)
    return pause

# A pause on the fastest link spans so many slices, of which a sender that obeys leaves at least FREE_SLICES empty.
SLICES, FREE_SLICES = 8, 5

def extend_train(pause, priority):
    train, time = pause.train, now()
    gap, shortest = time - train.latest, pause.until - time
    steady = shortest == train.shortest and abs(gap - (train.pace or gap)) <= shortest // SLICES // 2
    if not steady or gap <= shortest or gap > pause.stall.until - time or shortest <= max(SLICES, 2 * pfc_reaction):
        pause.train = new_train(pause.latest, shortest)
        return
    train.pace, train.latest = train.pace or gap, time
    if not train.reported:
        watch_data(pause.stall.until)
        judge_train(pause, priority)

def judge_train(pause, priority):
    train = pause.train
    slices = sorted([at for at, data in train.phases.items() if data.time < now() - capture().skew])
    following = slices[1:] + [at + train.pace * SLICES // train.shortest + 1 for at in slices[:1]]
    if not slices or max([b - a for a, b in zip(slices, following)]) > FREE_SLICES:
        return
    train.reported, first = True, train.phases.values()[0]
    ignored.check(
        False,
        "%s sends data on priority %d at all times between pause frames, expected a break of %s or more after each" %
        (first.sender, priority, duration(train.shortest)),
        at = first.frame,
        related = [train.first],
        severity = "error" if capture().exact else "warning",
        subject = "%s, priority %d" % (pause.mac, priority),
    )

def note_phase(p, train):
    at = (now() - train.latest) * SLICES // train.shortest
    if now() - train.since > capture().skew and at not in train.phases:
        train.phases[at] = struct(frame = p.frame.number, time = now(), sender = hosts(p)[0])

def watch_data(until):
    watch.until = max(watch.until, until)
    data.resume()

def report_storm(storm_frame, stalls, severity):
    priorities = ", ".join([str(priority) for priority in stalls])
    sender = sender_of(storm_frame)
    message = "%s has kept priority %s paused for over %s" % (sender, priorities, duration(pfc_storm))
    if severity == "warning":
        message += ", unless the link is so fast that the pauses ran out; give -p link_gbps"
    storm.report(
        message,
        at = storm_frame,
        related = [stall.frame for stall in stalls.values()],
        severity = severity,
        subject = "%s, priority %s" % (sender, priorities),
    )

# Silence between pauses says nothing if the capture was filtered to hold no traffic.
unweighed = table(max_keys = 1000)

def on_first_traffic(_):
    first_traffic.pause()
    watch.holds_traffic = True
    for p, stalls in unweighed.values():
        report_storm(p, stalls, "error")
    unweighed.clear()

def on_pause_frame(p, quanta_by_priority):
    port = p.frame.channel if pfc_tap else sender_of(p)
    if port not in ports:
        if len(ports) >= pfc_ports:
            storm.unknown("there are more pausing ports than pfc_ports")
            return
        ports[port] = [None] * 8
    pauses, storms = ports[port], {}
    for priority, quanta in quanta_by_priority:
        pause = pauses[priority]
        evidence = storminess(pause) if pause else 0
        if evidence and pause.stall.evidence < min(evidence, SILENT):
            pause.stall.evidence = evidence
            storms.setdefault(evidence, {})[priority] = pause.stall
        pauses[priority] = renew(pause, priority, quanta, p)
    for evidence, stalls in storms.items():
        if evidence == SURE or evidence == SILENT and watch.holds_traffic or capture().exact:
            report_storm(p, stalls, "error")
        elif evidence == SILENT:
            unweighed[p.frame.number] = (p, stalls)
        else:
            report_storm(p, stalls, "warning")

def on_pfc(p):
    enabled = p.pfc.enabled
    on_pause_frame(p, [(priority, quanta) for priority, quanta in enumerate(p.pfc.quanta) if enabled >> priority & 1])

def on_link_pause(p):
    on_pause_frame(p, [(priority, p.pause.quanta) for priority in range(8)])

def priority_of(p):
    """A frame's priority, or None; and whether that is more than the usual reading of its DSCP."""
    dscp = 0 if p.grh else (p.get("roce.dscp") if p.roce else p.ip.dscp) or 0
    if BY_DSCP:
        return BY_DSCP.get(dscp), dscp in BY_DSCP

    # A port may trust either mark, so they must not disagree.
    if p.vlan:
        return (p.vlan.priority, True) if dscp // 8 in (0, p.vlan.priority) else (None, False)
    if p.bth:
        return dscp // 8 or None, False
    return dscp // 8, True

def note_traffic(p, receiver, priority, sure):
    """Tells each stall of a frame that shows, or may show, that its port still receives."""
    sender = p.frame.channel if pfc_tap else sender_of(p)
    for port, pauses in ports.items():
        reaches = port == receiver or port == sender and p.matches("bth.response")
        if not reaches and (port == sender or pfc_tap):
            continue
        for paused, pause in enumerate(pauses):
            if not pause or sure and paused != priority:
                continue
            pause.stall.traffic = now()
            if reaches and priority in (paused, None) and now() > pause.until:
                pause.stall = new_stall(pause.latest)

def judge_data(p, pauses, priority):
    if priority == None:
        ignored.unknown("the frame's priority is not known; give -p pfc_dscp")
        return
    pause, time = pauses[priority], now()
    if pause and time - pause.train.latest < pause.train.pace:
        note_phase(p, pause.train)
        ignored.unknown("the pause may have run out; give -p link_gbps")
    elif not pause or time > pause.until or time - pause.since <= pfc_reaction + capture().skew:
        ignored.check(True)
    elif len(pause.breaches) < pfc_misses and (not pause.breaches or pause.breaches[-1].frame < pause.latest):
        pause.breaches.append(struct(frame = p.frame.number, time = time, sender = hosts(p)[0]))

def on_data(p):
    if now() > watch.until:
        data.pause()
        return

    # A Linux cooked capture does not name the receiver.
    receiver = p.frame.channel ^ 1 if pfc_tap else p.eth and p.eth.dst
    priority, sure = priority_of(p)
    if not link_gbps:
        note_traffic(p, receiver, priority, sure)

    # A pause binds only the link's other end, so the frame must be known to go to the pausing port.
    if p.bth and receiver in ports:
        judge_data(p, ports[receiver], priority)

def finish():
    for p, stalls in unweighed.values():
        report_storm(p, stalls, "warning")
    for pauses in ports.values():
        for priority, pause in enumerate(pauses):
            if pause:
                judge_breaches(priority, pause)

# A mirror's tunnel gives a pause frame an IP header.
data = on("(eth || sll) && (roce || ip) && !mac_control", on_data, paused = True)
first_traffic = on("roce", on_first_traffic)
on("has(pfc.quanta[7]) && known(pfc.enabled)", if_timed(ignored, on_pfc))
on("has(pause.quanta)", if_timed(ignored, on_link_pause))
on("(pfc || pause) && !capture.timed", lambda _: storm.unknown(NO_TIMES))
on_finish(finish)
