"""The LRH and the GRH, and frames that cannot be decoded."""

length = rule(
    "link.length",
    "The LRH's length fits the frame and the opcode",
    why = "A port drops a packet whose length field disagrees with its size.",
    causes = [
        "The sender counts the VCRC, or leaves out the LRH, the pad or the ICRC.",
        "The packet was cut short on the link.",
    ],
    next = "PktLen counts 4-byte words from the first byte of the LRH through the ICRC. Compare it with the bytes of show -x.",
)

# A frame may end with the ICRC, since some sniffers strip the VCRC.
WRONG_SIZE = "frame.length != 4 * lrh.packet_length + 2 && frame.length != 4 * lrh.packet_length"

length.never(
    {
        WRONG_SIZE: "the frame has {frame.length} bytes, expected {4 * lrh.packet_length + 2} from PktLen {lrh.packet_length}",
        "transport.too_short": "PktLen {lrh.packet_length} leaves {transport.length} bytes from the BTH through the ICRC, expected at least {transport.min_length} for {bth.opcode}",
    },
    when = "has(lrh.packet_length)",
)

short = state(frames = 0, size = None)

def on_short(p):
    # A frame that ends in its own VCRC is whole, whatever its LRH says.
    if p.matches("link_crc(frame.data[0:frame.length - 2]) == frame.data[frame.length - 2:2]"):
        return
    if short.size in (None, p.frame.length):
        short.frames += 1
        short.size = p.frame.length

def excuse_a_silent_cut():
    if short.frames > 1 and short.frames == length.findings:
        length.withdraw("the capture cut frames to %d bytes without saying so" % short.size)

on("%s && frame.length < 4 * lrh.packet_length + 2" % WRONG_SIZE, on_short)
on_finish(excuse_a_silent_cut)

rule(
    "link.header",
    "The LRH and the GRH hold legal values",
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
        "grh.payload_length != 4 * lrh.packet_length - 48": "the GRH's PayLen is {grh.payload_length}, expected {4 * lrh.packet_length - 48} from the LRH",
    },
    when = "has(lrh.slid) || has(grh.next_header)",
)

rule(
    "link.vl15",
    "VL 15 carries the packets for QP 0, and no others",
    why = "VL 15 has no flow control and is kept for subnet management. A port drops what breaks this either way.",
    causes = [
        "An SL-to-VL table maps a data SL to VL 15.",
        "The sender puts an SMP on a data lane.",
    ],
    next = "Read the sender's table with smpquery sl2vl.",
).always(
    "choose(bth.dest_qp == 0, lrh.vl == 15, lrh.vl != 15)",
    # A sniffer that shows another VL than the wire's leaves a VCRC that does not match.
    when = "lrh && has(bth.dest_qp) && !(known(vcrc.ok) && vcrc.value != 0 && !vcrc.ok)",
    msg = "a packet for QP {bth.dest_qp} is on VL {lrh.vl}, expected {choose(bth.dest_qp == 0, 'VL 15', 'a data VL')}",
)

rule(
    "link.multicast",
    "A multicast packet is a UD send to QP 0xffffff with a GRH",
    why = "Receivers find the group by the GRH's DGID, and drop any other multicast packet.",
    causes = ["The sender's address handle is not global, or its work request names an ordinary QP."],
    next = "Compare the sender's address handle with the group's MCMemberRecord.",
).never(
    {
        "!grh": "the packet to multicast LID {lrh.dlid:hex} has no GRH, expected one",
        "bth.service != UD": "the packet to multicast LID {lrh.dlid:hex} is {bth.opcode}, expected a UD send",
        "bth.dest_qp != 0xffffff": "the packet to multicast LID {lrh.dlid:hex} is for QP {bth.dest_qp}, expected 0xffffff",
    },
    when = "lrh.dlid in {0xc000..0xfffe} && has(bth.dest_qp) && !bth.vendor",
)

rule(
    "link.malformed",
    "Every InfiniBand or RoCE frame can be decoded",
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
    when = "has(bth.psn) || has(lrh.slid) || link.kind == FLOW_CONTROL || frame.malformed && (lrh || roce || !known(ip.version))",
    msg = "{frame.problem}",
)

rule(
    "link.symbol",
    "The capturing hardware saw no physical error",
    severity = "warning",
    why = "A port drops a packet with a bad symbol or delimiter, and its sender must resend it.",
    causes = [
        "A bad cable, connector or transceiver on the tapped link.",
        "The link was training.",
        "An earlier hop marked the packet as bad.",
    ],
    next = "Read SymbolErrorCounter and PortRcvErrors at both ends of this link. Only ERF and pcapng files can hold these flags.",
).never("frame.errors != 0", when = "frame.errors != 0", msg = "the capture flags the frame with {frame.errors}, expected no flag")
