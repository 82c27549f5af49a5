"""The LRH and the GRH, and frames that cannot be decoded."""

length = rule(
    "link.length",
    "The LRH's length fits the frame and the opcode",
    spec = "IBTA vol. 1, 7.7 and 7.4",
    why = "A port drops a packet whose length field disagrees with its size.",
    causes = [
        "The sender counts the VCRC, or leaves out the LRH, the pad or the ICRC.",
        "The packet was cut short on the link.",
    ],
    next = "PktLen counts 4-byte words from the start of the LRH through the ICRC. Compare it with show -x.",
)

let(
    # Under a mirror's wrapper, the frame's length is that of the outer packet.
    words = "lrh[0].packet_length",
    whole = "4 * words + 2",
    # Some sniffers strip the VCRC.
    wrong_size = "frame.length != whole && (frame.length != whole - 2 || capture.exact)",
)

length.never(
    "wrong_size",
    when = "has(words)",
    msg = "the frame has {frame.length} bytes, expected {whole} from PktLen {words}",
).never(
    "transport.too_short && !wrong_size",
    when = "lrh && transport.too_short",
    msg = "PktLen {lrh.packet_length} leaves {transport.length} bytes from the BTH through the ICRC, " +
    "expected at least {transport.min_length} for {bth.opcode}",
)

short = state(first = None, frames = 0, lack_icrc = True)

def on_short(p):
    # A frame that ends in its own VCRC is whole, whatever its LRH says.
    if p.matches("link_crc(frame.data[0:frame.length - 2]) == frame.data[frame.length - 2:2]"):
        return
    short.first = short.first or p
    if p.frame.length == short.first.frame.length:
        short.frames += 1
        short.lack_icrc = short.lack_icrc and p.matches("whole - frame.length in {4, 6}")

def excuse_a_silent_cut():
    if capture().exact or short.frames < 2 or short.frames != length.findings:
        return
    length.withdraw("the capture cut frames to %d bytes without saying so" % short.first.frame.length)
    length.caveat("payloads cut")
    if short.lack_icrc:
        message = "%d frames of {frame.length} bytes lack the ICRC, by the sender's doing or the capture's"
        length.report(message % short.frames, at = short.first, severity = "warning")

on("wrong_size && frame.length < whole", on_short)
on_finish(excuse_a_silent_cut)

let(grh_length = "4 * lrh.packet_length - 48")

rule(
    "link.header",
    "The LRH and the GRH hold legal values",
    spec = "IBTA vol. 1, 7.7 and 8.3",
    why = "Switches and adapters drop such a packet before its transport header is read.",
    causes = [
        "The sender's port has no LID yet, or its path record was not filled in.",
        "The sender builds the header wrongly.",
    ],
    next = "Look at the header with show -V, and at the address handle or QP that the sender used.",
).never(
    {
        "lrh.lver != 0": "the link version is {lrh.lver}, expected 0",
        "lrh.dlid == 0": "the DLID is the reserved 0, expected 1 or above",
        "lrh.slid in {0xc000..0xfffe}": "the SLID is the multicast {lrh.slid:hex}, expected a unicast LID or 0xffff",
        "grh.ip_version != 6": "the GRH's version is {grh.ip_version}, expected 6",
        "grh.next_header != 0x1b": "the GRH's next header is {grh.next_header}, expected 0x1b",
        "grh.payload_length != grh_length": "the GRH's PayLen is {grh.payload_length}, expected {grh_length}",
    },
    when = "has(lrh.slid) || has(grh.next_header)",
)

rule(
    "link.slid",
    "A packet has a source LID",
    severity = "warning",
    spec = "IBTA vol. 1, 4.1.3",
    why = "LID 0 is reserved, so no answer can be addressed to the sender.",
    causes = ["The sender's port has no LID yet.", "A sniffer saw the packet before the adapter filled in the LRH."],
    next = "Read the port's LID with ibstat.",
).never(
    "lrh.slid == 0",
    msg = "the SLID is the reserved 0, expected the sender's LID (to LID {lrh.dlid})",
    once_per = "lrh.dlid",
    error_if = "capture.exact",
)

# A sniffer that shows another VL than the wire's leaves a VCRC that does not match.
let(vl_in_doubt = "known(vcrc.ok) && vcrc.value != 0 && !vcrc.ok && !capture.exact")

rule(
    "link.vl15",
    "VL 15 carries the packets for QP 0, and no others",
    spec = "IBTA vol. 1, 7.6",
    why = "VL 15 has no flow control and is kept for subnet management. A port drops what breaks this either way.",
    causes = [
        "An SL-to-VL table maps a data SL to VL 15.",
        "The sender puts an SMP on a data lane.",
    ],
    next = "Read the sender's table with smpquery sl2vl.",
).always(
    "choose(bth.dest_qp == 0, lrh.vl == 15, lrh.vl != 15)",
    when = "lrh && has(bth.dest_qp) && !vl_in_doubt",
    msg = "a packet for QP {bth.dest_qp} is on VL {lrh.vl}, expected {choose(bth.dest_qp == 0, 'VL 15', 'a data VL')}",
)

rule(
    "link.multicast",
    "A multicast packet is a UD send to QP 0xffffff with a GRH",
    spec = "IBTA vol. 1, 10.5; Linux rxe_recv.c, hdr_check",
    why = "Receivers find the group by the GRH's DGID, and drop any other multicast packet.",
    causes = ["The sender's address handle is not global, or its work request names an ordinary QP."],
    next = "Compare the sender's address handle with the group's MCMemberRecord.",
).never(
    {
        "!grh": "the packet to multicast LID {lrh.dlid:hex} has no GRH, expected one",
        "bth.service != UD": "the packet to multicast LID {lrh.dlid:hex} is {bth.opcode}, expected a UD send",
        "bth.dest_qp != 0xffffff": "the packet to LID {lrh.dlid:hex} is for QP {bth.dest_qp}, expected 0xffffff",
    },
    when = "lrh.dlid in {0xc000..0xfffe} && has(bth.dest_qp) && !bth.vendor",
)

rule(
    "link.malformed",
    "Every InfiniBand or RoCE frame can be decoded",
    spec = "IBTA vol. 1, chapter 5",
    why = "What follows the fault is not decoded, so no other rule can judge it.",
    causes = [
        "A length or a count in the packet is wrong.",
        "The capture file's record is damaged.",
        "A decoder of your own does not fit this traffic.",
    ],
    next = "See how far decoding gets with show -V -x.",
).never(
    # link.length and roce.length report a packet that is too short for its opcode, mad.header a short
    # MAD, and smp.directed-route a long route.
    """frame.malformed && !(known(transport.too_short) && transport.too_short)
        && !(known(mad.base_version) && mad && len(payload) < 256 || known(mad.hop_count) && mad.hop_count > 63)""",
    when = """has(bth.psn) || has(lrh.slid) || link.kind == FLOW_CONTROL
        || frame.malformed && (lrh || roce || !known(ip.version))""",
    msg = "{frame.problem}",
)

rule(
    "link.symbol",
    "The capturing hardware saw no physical error",
    severity = "warning",
    spec = "pcapng, epb_flags; ERF, the flags of a record",
    why = "A port drops a packet with a bad symbol or delimiter, and its sender must resend it.",
    causes = [
        "A bad cable, connector or transceiver on the tapped link.",
        "The link was training.",
        "An earlier hop marked the packet as bad.",
    ],
    next = "Read SymbolErrorCounter and PortRcvErrors at both ends of this link.",
).never(
    # roce.fcs reports a RoCE frame whose only fault is its FCS.
    "!(eth && roce && frame.errors == CRC)",
    when = "frame.errors != 0",
    msg = "the capture flags the frame with {frame.errors}, expected no flag",
    error_if = "capture.exact",
)

lost = rule(
    "link.lost",
    "A packet that passes one tap reaches the next",
    severity = "warning",
    why = "The file holds several taps, and the fault lies between these two.",
    causes = [
        "A switch between them dropped it, for want of buffer or by a rule.",
        "A link between them damaged it.",
    ],
    next = "Read the drop and error counters of the ports on that stretch. ibscript taps gives its delay too.",
)

unsure = state(told = {})

def on_stretch(p):
    packet = "{bth.opcode} with PSN {bth.psn} to QP {bth.dest_qp:hex}"
    if p.matches("mad"):
        packet = "{mad.method} of {mad.attr_id} with TID {mad.tid:hex}"
    story = packet + " was lost between {stretch.last_tap} and {stretch.next_tap}"
    subject = "{stretch.last_tap} > {stretch.next_tap}"
    taps = (p.stretch.last_tap, p.stretch.next_tap)
    if p.stretch.resend_frame:
        story += "; frame {stretch.resend_frame} is the retry"
        lost.report(story, related = [p.stretch.resend_frame], subject = subject)
    elif p.matches("bth.service == UC"):
        lost.report(story + ", unless that tap missed it", subject = subject)
    elif taps not in unsure.told:
        unsure.told[taps] = True
        story = packet + " passed {stretch.last_tap} and was not seen at {stretch.next_tap}; nothing was sent again"
        lost.report(story, severity = "info", subject = subject)

on("stretch", on_stretch)
