"""The invariant and the variant CRC."""

altered_crc_frames = param(
    "altered_crc_frames",
    3,
    "Bad CRCs, with no good one, from which the capture path is blamed; 0 never blames it",
)

icrc = rule(
    "link.icrc",
    "The ICRC matches the packet",
    why = "The receiver drops the packet without a word, and the sender must time out or be NAKed.",
    causes = [
        "A bad cable, transceiver or switch buffer changed the packet.",
        "The sender masks the wrong fields, or leaves out the pad or the IPv4 identification.",
        "A NAT or a mirror rewrote an address or a UDP port.",
    ],
    next = "If one sender's packets all fail, check how it computes the ICRC. If a few fail, read the error counters along the path.",
).always(
    "icrc.ok",
    when = "icrc",
    msg = "ICRC is {icrc.value:hex}, expected {icrc.computed:hex} ({bth.opcode}, QP {bth.dest_qp}, PSN {bth.psn})",
)

vcrc = rule(
    "link.vcrc",
    "The VCRC matches the packet",
    why = "The next port drops the packet and counts a receive error.",
    causes = [
        "A bad cable or connector on the tapped link.",
        "The last switch changed the VL and kept the old VCRC.",
    ],
    next = "Read SymbolErrorCounter and PortRcvErrors at both ends of this link.",
).always(
    "vcrc.ok",
    when = "vcrc",
    msg = "VCRC is {vcrc.value:hex}, expected {vcrc.computed:hex} (LID {lrh.slid} to {lrh.dlid})",
)

altered = rule(
    "link.crc-altered",
    "The capture holds the CRCs that were on the wire",
    severity = "warning",
    why = "When no CRC of a capture is right, real corruption cannot be told from the rest.",
    causes = [
        "A mirroring switch rewrote a UDP port or an address.",
        "The addresses were anonymised.",
        "A simulator or a generator left a placeholder.",
        "Every sender in the capture computes the CRC wrongly.",
    ],
    next = "Capture at an adapter or a passive tap. To have each bad CRC count as an error, set -p altered_crc_frames=0.",
).always("true", when = "has(icrc.value) || has(vcrc.value)")

def watch(judge, header, digits, vouched):
    """Gathers what the bad CRCs of one kind have in common.

    `vouched` is a condition under which a frame is known to be as it was on the wire.
    """
    seen = state(
        judge = judge,
        name = header.upper(),
        digits = digits,
        first = None,
        stored = None,
        computed = None,
        constant = True,
        packets_differ = False,
        mirrored = True,
        vouched = False,
    )

    def on_bad(p):
        crc = getattr(p, header)
        if seen.first == None:
            seen.first, seen.stored, seen.computed = p, crc.value, crc.computed
        seen.constant = seen.constant and crc.value == seen.stored
        seen.packets_differ = seen.packets_differ or crc.computed != seen.computed
        seen.mirrored = seen.mirrored and p.matches("roce.version == 2 && udp.src_port == udp.dst_port")
        seen.vouched = seen.vouched or p.matches(vouched)

    on(judge, on_bad)
    return seen

def alteration(seen):
    """Says how the capture path spoiled one kind of CRC, or returns None if the errors stand."""
    bad = seen.judge.findings

    # A placeholder is the right 16-bit CRC of one packet in 65,536.
    lucky = bad // 100 if seen.digits == 4 and seen.constant and seen.packets_differ else 0
    if altered_crc_frames == 0 or bad == 0 or bad + lucky < seen.judge.exercised:
        return None
    stored = hex(seen.stored, width = seen.digits)
    if seen.constant and (seen.stored == 0 or seen.packets_differ):
        return "every %s (%d) is the placeholder %s" % (seen.name, bad, stored)
    enough = altered_crc_frames
    if seen.mirrored:
        # Frames whose CRC was cut off came through the same mirror.
        enough = min(enough, 1 if seen.judge.unknowns else 2)
    if seen.vouched or bad < enough:
        return None
    how = "every %s (%d) is wrong, the first being %s where %s is expected" % (
        seen.name,
        bad,
        stored,
        hex(seen.computed, width = seen.digits),
    )
    return how + (", and the UDP source ports look overwritten by a mirror" if seen.mirrored else "")

watched = [watch(icrc, "icrc", 8, vouched = "vcrc.ok"), watch(vcrc, "vcrc", 4, vouched = "false")]

def blame_the_capture_path():
    spoiled = [(seen, how) for seen in watched for how in [alteration(seen)] if how]
    for seen, _ in spoiled:
        seen.judge.withdraw("the CRCs were altered on the way to the file")
    if spoiled:
        altered.report(
            "CRCs were zeroed or rewritten on the way to the file, and are not judged: " + "; ".join([how for _, how in spoiled]),
            at = min([seen.first for seen, _ in spoiled], key = lambda p: p.frame.number),
        )

on_finish(blame_the_capture_path)
