"""How much of its traffic the capture lets the rules see."""

load("_trimming.star", "is_trimmed")

short = rule(
    "roce.short-frame",
    "A RoCE frame holds all the bytes that its IP header or GRH announces",
    severity = "warning",
    spec = "IBTA annex A17, CA17-6 and CA17-15; Linux ip_input.c, ip_rcv_core",
    why = "The receiver drops a packet that ends early. Only frames cut at one length are put down to the capture.",
    causes = [
        "The sender leaves off the ICRC, or counts the FCS or a header in the length.",
        "A mirror cuts frames, and the file does not say so.",
        "A congested switch trimmed the packet.",
        "The sniffer strips an FCS that is not there.",
    ],
    next = "Compare the lengths with show -e frame.length -e ip.payload_length -e grh.payload_length.",
).judges("roce")

readable = rule(
    "link.readable",
    "The rules can read most of the InfiniBand and RoCE traffic",
    severity = "info",
    spec = "IBTA vol. 1, 9.2",
    why = "A pass would say nothing of the packets whose transport header is cut off, a vendor's or not decoded.",
    causes = [
        "The snap length ends before the BTH does.",
        "The traffic is of a vendor's transport, such as DC, or is MRC or Ultra Ethernet.",
        "A mirror wraps the frames in a way that no decoder reads.",
    ],
    next = "Capture at least 128 bytes of each frame. If rules of your own judge the rest, waive this one.",
).judges("has(bth.psn) && !bth.vendor")

ICRC_BYTES = 4

# A sender that miscounts is out by no more than its headers.
LONGEST_HEADERS = 80

# Frames after the first short one that are searched for a longer one, which would rule out a snap length.
LOOKOUT = 1000

let(lacking = """choose(roce.version == 2, ip.payload_length - len(ip.data),
    grh.payload_length + 40 - len(roce.data))""")
let(ends_early = "roce && frame.truncated && lacking > 0 && frame.sampling == 0")

shorts = table(max_keys = 1000)  # the first frame of each length and shortfall
lookout = state(frames = 0, longest = 0, short_frames = 1)

def on_short(p):
    if not shorts:
        later_frames.resume()
    key = (p.frame.length, p.get("lacking"))
    if key not in shorts:
        shorts[key] = p

def on_later_frame(p):
    lookout.frames += 1
    lookout.longest = max(lookout.longest, p.frame.length)
    if p.matches("ends_early"):
        lookout.short_frames += 1
    if lookout.frames == LOOKOUT:
        later_frames.pause()

def report_short(p, words, certain):
    short.report(
        "the frame has {frame.length} bytes, {lacking} fewer than its headers announce; " + words,
        at = p,
        severity = "error" if certain or capture().exact else "warning",
    )

def judge_short_frames():
    lengths, shortfalls = {}, {}
    for (length, lacking), p in shorts.items():
        if is_trimmed(p):
            continue
        lengths.setdefault(length, []).append(lacking)
        shortfalls.setdefault(lacking, []).append(p)

    # Packets of several sizes that end at one length were cut there.
    cuts = set([length for length, lacks in lengths.items() if len(lacks) > 1])
    longest = max([lookout.longest] + list(lengths))
    if len(shorts) == 1 and lookout.short_frames > 1 and longest in lengths and ICRC_BYTES not in shortfalls:
        cuts.add(longest)
    if capture().exact:
        cuts.clear()

    for lacking, frames in shortfalls.items():
        uncut = [p for p in frames if p.frame.length not in cuts]
        if len(uncut) < len(frames):
            short.caveat("payloads cut")
        if not uncut:
            continue
        p, what = uncut[0], "the ICRC is left off" if lacking == ICRC_BYTES else "its end is missing"
        if lacking == ICRC_BYTES and capture().simulated:
            report_short(p, what + "; if the port carries none, give --icrc=false", True)
        elif len(uncut) > 1 and lacking <= LONGEST_HEADERS:
            report_short(p, "%s in frames of %d lengths, which no snap length explains" % (what, len(uncut)), True)
        elif lacking == ICRC_BYTES and p.frame.length < longest:
            report_short(p, what + ", and longer frames rule out a snap length", True)
        else:
            report_short(p, what if capture().exact else what + ", by the sender's doing or the capture's", False)

def on_sample(_):
    sampled.pause()
    readable.caveat("sampled")

def on_snapped(_):
    snapped.pause()
    if capture().exact:
        readable.inconclusive("the capture is stated to be exact, but frame {frame.number} is cut")
    else:
        readable.caveat("payloads cut")

# Transports whose headers are decoded, and which no rule judges.
unjudged = {}

def on_other_transport(name):
    unjudged[name] = unjudged.get(name, 0) + 1
    readable.unknown("the transport is " + name)

def weigh_unread_frames():
    if unjudged:
        counts = " and ".join(["%s (%d packets)" % pair for pair in unjudged.items()])
        readable.inconclusive("no rule could judge the transport of " + counts)
    elif readable.unknowns > readable.exercised:
        total = readable.unknowns + readable.exercised
        readable.inconclusive("no rule could judge the transport of %d of %d packets" % (readable.unknowns, total))
    elif readable.unknowns:
        readable.caveat("some packets not judged")

later_frames = on("roce", on_later_frame, paused = True)
on(changed("frame.length", key = "lacking", when = "ends_early", first = True), on_short)
sampled = on("roce && frame.truncated && frame.sampling > 0", on_sample)
snapped = on("(roce || lrh) && frame.truncated && frame.captured < frame.length", on_snapped)

# ARP, TCP and the like count neither way. What a tunnel or a raw packet hides may be RDMA.
on("bth.vendor && !mrc", lambda p: readable.unknown("the opcode is a vendor's"))
on("mrc", lambda p: on_other_transport("MRC"))
on("uet", lambda p: on_other_transport("Ultra Ethernet"))
on(
    "(srh || ipv6_options) && !roce && udp.dst_port == 4791",
    lambda p: readable.unknown("an IPv6 extension header lies before the UDP header"),
)
on("(roce || lrh) && frame.truncated && !known(bth.psn)", lambda p: readable.unknown("the BTH is cut off"))
on("rwh && !ip && !rspan && rwh.type != ARP", lambda p: readable.unknown("the packet is raw, of type {rwh.type}"))
on(
    "gre.protocol not in {IPV4, IPV6, ETHERNET, ERSPAN, ERSPAN_III, SPECTRUM_MIRROR}",
    lambda p: readable.unknown("no decoder reads GRE of type {gre.protocol}"),
)

on_finish(judge_short_frames)
on_finish(weigh_unread_frames)
