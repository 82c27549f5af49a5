"""Packets that a congested switch cut short instead of dropping them.

The decoders know one whose IP length was corrected. One whose lengths were left looks like a mirror's cut,
except that the switch gave it another DSCP, and that longer frames of its sender are in the capture.
"""

trimming = rule(
    "roce.trimmed",
    "No switch trims a packet",
    severity = "warning",
    spec = "Ultra Ethernet 1.0.1, 4.1; SAI, packet trimming",
    why = "A switch's queue overflowed. It sent the headers on, so that the receiver can ask for the packet again at once.",
    causes = [
        "Several senders share one receiver or uplink.",
        "The senders slow down too late, because the ECN threshold is near the queue's limit.",
    ],
    next = "See who was sending at that time with stats, and read the switches' trim counters.",
).judges("roce.version == 2 && has(bth.psn)")

MAX_RECEIVERS, MAX_CUTS, NAMED_SENDERS = 1000, 16, 3

# Frames after a cut one that are searched for a longer one.
LOOKOUT = 1000

receivers = {}

def note(p, receiver, sender, packets = 0, nacks = 0):
    if receiver not in receivers and len(receivers) >= MAX_RECEIVERS:
        receiver = "other receivers"
    if receiver not in receivers:
        receivers[receiver] = state(first = p, packets = 0, nacks = 0, senders = [])
    seen = receivers[receiver]
    seen.packets += packets
    seen.nacks += nacks
    if sender not in seen.senders and len(seen.senders) <= NAMED_SENDERS:
        seen.senders.append(sender)

let(cut_short = """roce.version == 2 && frame.truncated && has(bth.psn) && frame.sampling == 0
    && ip.payload_length > max(128, len(ip.data) + 8)""")

cuts = {}  # by the length and DSCP of frames that end early
lookout = state(frames = 0, found = False)

def on_new_cut(p):
    key = (p.frame.length, p.get("roce.dscp"))
    if key not in cuts and len(cuts) < MAX_CUTS:
        cuts[key] = state(trimmed = False, paths = {})
        lookout.frames = LOOKOUT
        cut_frames.resume()
        later_frames.resume()

def on_cut(p):
    cut, path = cuts.get((p.frame.length, p.get("roce.dscp"))), (p.ip.src, p.ip.dst)
    if cut and path not in cut.paths and len(cut.paths) < MAX_RECEIVERS:
        cut.paths[path] = state(first = p, packets = 0)
    if cut and path in cut.paths:
        cut.paths[path].packets += 1

def on_later_frame(p):
    for (length, dscp), cut in cuts.items():
        if p.frame.length > length and p.get("roce.dscp") != dscp and (p.ip.src, p.ip.dst) in cut.paths:
            cut.trimmed = cut.trimmed or not p.matches("cut_short")
            lookout.found = lookout.found or cut.trimmed
    lookout.frames -= 1
    if lookout.frames == 0:
        later_frames.pause()
        if not lookout.found:
            cut_frames.pause()

def is_trimmed(p):
    """Whether a frame that ends early has been put down to trimming."""
    cut = cuts.get((p.frame.length, p.get("roce.dscp"))) if p.matches("cut_short") else None
    return cut != None and cut.trimmed

def report():
    for cut in cuts.values():
        for (sender, receiver), seen in cut.paths.items() if cut.trimmed else []:
            note(seen.first, receiver, sender, packets = seen.packets)
    for receiver, seen in receivers.items():
        senders = ", ".join(seen.senders[:NAMED_SENDERS]) + (" and others" if len(seen.senders) > NAMED_SENDERS else "")
        count = max(seen.packets, seen.nacks)
        trimming.report(
            "a congested switch trimmed %d %s on the way to %s, from %s%s" %
            (count, "packet" if count == 1 else "packets", receiver, senders, ", by its NACKs" if count > seen.packets else ""),
            at = seen.first,
            subject = receiver,
            values = {"packets": seen.packets, "nacks": seen.nacks},
        )

on(changed("frame.length", key = "roce.dscp", when = "cut_short", first = True), on_new_cut)
cut_frames = on("cut_short", on_cut, paused = True)
later_frames = on("roce.version == 2 && has(bth.psn)", on_later_frame, paused = True)
on("trim || uet && udp.length > ip.payload_length && !has(uet.code)", lambda p: note(p, p.ip.dst, p.ip.src, packets = 1))
on("ip && (mrc_nack.reason in {1, 2} || uet.code in {1, 2})", lambda p: note(p, p.ip.src, p.ip.dst, nacks = 1))
on_finish(report)
