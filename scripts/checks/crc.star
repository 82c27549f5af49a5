"""The invariant and the variant CRC."""

load("_hosts.star", "hosts", "sender_of")

altered_crc_frames = param(
    "altered_crc_frames",
    3,
    "Wrong CRCs, with no right one, that are too many for corruption; 0 makes each an error all the same",
)

icrc = rule(
    "link.icrc",
    "The ICRC matches the packet",
    spec = "IBTA vol. 1, 7.8.1; annex A17, CA17-22; Linux rxe_icrc.c, rxe_icrc_check",
    why = "The receiver drops the packet without a word, and the sender must time out or be NAKed.",
    causes = [
        "A bad cable, transceiver or switch buffer changed the packet.",
        "The sender computes it wrongly. If the mistake is a known one, link.crc-mistake names it.",
        "A NAT or a mirror rewrote an address or a UDP port.",
    ],
    next = "If one sender's packets all fail, check how it computes the ICRC. If a few do, read the error counters.",
).always(
    "icrc.ok",
    when = "icrc",
    msg = "ICRC is {icrc.value:hex}, expected {icrc.computed:hex} ({bth.opcode}, QP {bth.dest_qp}, PSN {bth.psn})",
    # Which bytes are the ICRC is then in doubt, and roce.length reports the packet.
    doubt = "lengths_disagree",
)

let(lengths_disagree = "roce.version == 2 && udp.length != ip.payload_length && !mrc_nack")

vcrc = rule(
    "link.vcrc",
    "The VCRC matches the packet",
    spec = "IBTA vol. 1, 7.8.2",
    why = "The next port drops the packet and counts a receive error.",
    causes = [
        "A bad cable or connector on the tapped link.",
        "The last switch changed the VL and kept the old VCRC.",
    ],
    next = "Read SymbolErrorCounter and PortRcvErrors at both ends of this link.",
).always(
    "vcrc.ok",
    when = "vcrc",
    msg = "VCRC is {vcrc.value:hex}, expected {vcrc.computed:hex} (LID {lrh[0].slid} to {lrh[0].dlid})",
)

mistaken = rule(
    "link.crc-mistake",
    "No sender's wrong CRCs follow from a known mistake",
    spec = "IBTA vol. 1, 7.8; annex A17, CA17-22",
    why = "Neither noise nor a capture gives such values. Only a peer with the same mistake takes these packets.",
    causes = ["The sender's CRC logic has the mistake that the finding names."],
    next = "List each packet's mistakes with show -Y '!icrc.ok || !vcrc.ok' -V.",
).judges("known(icrc.value) || known(vcrc.value)")

altered = rule(
    "link.crc-altered",
    "The capture holds the CRCs that were on the wire",
    severity = "warning",
    spec = "IBTA vol. 1, 7.8",
    why = "When no CRC of a capture is right, real corruption cannot be told from the rest.",
    causes = [
        "A mirroring switch rewrote a UDP port or an address.",
        "The addresses were anonymised.",
        "A simulator or a generator left a placeholder.",
        "Every sender in the capture computes the CRC wrongly.",
    ],
    next = "Capture at an adapter or a passive tap. If the capture is as the devices sent it, state --exact.",
).judges("known(icrc.value) || known(vcrc.value)")

MISTAKE = enum("crc_mistake")
MISTAKES = {
    MISTAKE.BYTES_SWAPPED: "the bytes of the result are swapped",
    MISTAKE.HALVES_SWAPPED: "the two 16-bit halves of the result are swapped",
    MISTAKE.BITS_REVERSED: "the bits of each byte of the result are in reverse order",
    MISTAKE.NOT_INVERTED: "the final inversion is missing",
    MISTAKE.ZERO_SEED: "the seed is zero, not all ones",
    MISTAKE.HIGH_BIT_FIRST: "the bit order is wrong, each byte being fed in high bit first",
    MISTAKE.CASTAGNOLI: "the polynomial is that of CRC-32C",
    MISTAKE.PAD_LEFT_OUT: "the pad is left out",
    MISTAKE.PAD_ADDED: "it covers a pad that the packet lacks",
    MISTAKE.PAD_ZEROED: "it covers zeros in place of the pad",
    MISTAKE.LRH_LEFT_OUT: "the first eight bytes, the LRH or its mask of ones, are left out",
    MISTAKE.LRH_ZEROED: "the LRH is masked with zeros",
    MISTAKE.LRH_MASKED: "the whole LRH is masked, though there is no GRH",
    MISTAKE.LRH_UNMASKED: "the LRH is not masked, though there is a GRH",
    MISTAKE.STARTS_AT_BTH: "the headers before the BTH are left out",
    MISTAKE.ID_MASKED: "the IPv4 identification is masked",
    MISTAKE.MASKS_ZEROED: "the variant fields are masked with zeros, not ones",
    MISTAKE.NO_MASKS: "the variant fields are not masked",
    MISTAKE.VL_UNMASKED: "the VL is not masked",
    MISTAKE.CLASS_UNMASKED: "the traffic class (DSCP and ECN) is not masked",
    MISTAKE.FLOW_LABEL_UNMASKED: "the flow label is not masked",
    MISTAKE.HOP_LIMIT_UNMASKED: "the hop limit (TTL) is not masked",
    MISTAKE.IP_CHECKSUM_UNMASKED: "the IPv4 checksum is not masked",
    MISTAKE.UDP_CHECKSUM_UNMASKED: "the UDP checksum is not masked",
    MISTAKE.BTH_UNMASKED: "the BTH's byte with FECN and BECN is not masked",
}

# Trying every mistake is slow, so it is done for some frames of some senders.
TRIED_FRAMES, TRIED_SENDERS = 16, 256

def wrong_crcs(judge, header, digits):
    """What the wrong CRCs of one kind have in common."""
    return state(
        judge = judge,
        header = header,
        name = header.upper(),
        digits = digits,
        first = None,
        stored = None,
        computed = None,
        constant = True,  # all store one value
        packets_differ = False,
        mirrored = True,  # all have the UDP ports that a mirror leaves
        vouched = False,  # one lies within a right VCRC, and so is as it was sent
        senders = {},
        sender = None,  # of the frame at hand, if that is to be tried
    )

icrcs, vcrcs = wrong_crcs(icrc, "icrc", 8), wrong_crcs(vcrc, "vcrc", 4)

def find_sender(wrong, address):
    """What is known of a sender's wrong CRCs, or None if no more of them are tried."""
    if address not in wrong.senders and len(wrong.senders) < TRIED_SENDERS:
        wrong.senders[address] = state(tried = 0, fitted = 0, first = None, mistakes = 0)
    sender = wrong.senders.get(address)
    return sender if sender and sender.tried < TRIED_FRAMES else None

def try_mistakes(wrong, p, crc):
    sender = wrong.sender
    sender.tried += 1
    mistakes = crc.mistakes
    if mistakes:
        sender.fitted += 1
        if not sender.first:
            sender.first, sender.mistakes = p, mistakes

def note(wrong, p, crc):
    if not wrong.first:
        wrong.first, wrong.stored, wrong.computed = p, crc.value, crc.computed
        exchanges.resume()
        on_exchange(p)
    wrong.constant = wrong.constant and crc.value == wrong.stored
    wrong.packets_differ = wrong.packets_differ or crc.computed != wrong.computed

def is_settled(wrong):
    """Whether no further CRC can change what note has found."""
    return wrong.packets_differ and not (wrong.constant or wrong.mirrored)

def note_icrc(p):
    note(icrcs, p, p.icrc)
    icrcs.mirrored = icrcs.mirrored and p.matches("roce.version == 2 && udp.src_port == udp.dst_port")
    if is_settled(icrcs):
        noting_icrcs.pause()

def note_vcrc(p):
    note(vcrcs, p, p.vcrc)
    vcrcs.mirrored = False
    if is_settled(vcrcs):
        noting_vcrcs.pause()

def vouch(_):
    icrcs.vouched = True
    vouching.pause()

# A handler that may keep its frame costs a copy of each. So these, which see them all, leave the trying to the next two.
def on_wrong_icrc(p):
    icrcs.sender = find_sender(icrcs, sender_of(p))
    if icrcs.sender:
        trying_icrc.resume()

def on_wrong_vcrc(p):
    vcrcs.sender = find_sender(vcrcs, sender_of(p))
    if vcrcs.sender:
        trying_vcrc.resume()

def try_icrc(p):
    try_mistakes(icrcs, p, p.icrc)
    trying_icrc.pause()

def try_vcrc(p):
    try_mistakes(vcrcs, p, p.vcrc)
    trying_vcrc.pause()

# A receiver answers only a packet whose CRCs were right when it arrived.
let(answer = "bth.response || mad.method >= 0x80 || cm_rep || cm_rej || cm_mra || cm_drep || cm_sidr_rep")
asked, answered = table(max_keys = 10000), table(max_keys = 10000)
proof = state(answer = None)

def on_exchange(p):
    src, dst = hosts(p)
    if p.matches("answer"):
        ends = (dst, src)
        answered[ends] = p.frame.number
    else:
        ends = (src, dst)
        asked[ends] = True
    if ends in asked and ends in answered:
        proof.answer = answered[ends]
        exchanges.pause()

exchanges = on("has(bth.psn)", on_exchange, paused = True)

def name_mistakes(wrong):
    """Reports each sender most of whose wrong CRCs are explained, since one may fit by chance."""
    found = False
    for address, sender in wrong.senders.items():
        if 2 * sender.fitted > sender.tried:
            found = True
            words = ", and ".join([text for mistake, text in MISTAKES.items() if sender.mistakes & mistake])
            mistaken.report(
                "%s computes the %s wrongly: %s; a mistake explains %d of its first %d wrong values" %
                (address, wrong.name, words, sender.fitted, sender.tried),
                at = sender.first,
                subject = "%s of %s" % (wrong.name, address),
                values = {wrong.header + ".mistakes": sender.mistakes},
            )
    return found

def is_placeholder(wrong):
    return wrong.constant and (wrong.stored == 0 or wrong.packets_differ)

def is_spoiled(wrong):
    """Whether every CRC of a kind is wrong in a way that the capture may have caused."""
    count = wrong.judge.findings

    # A placeholder is the right 16-bit CRC of one packet in 65,536.
    lucky = count // 100 if wrong.digits == 4 and is_placeholder(wrong) else 0
    if capture().exact or altered_crc_frames == 0 or count == 0 or count + lucky < wrong.judge.exercised:
        return False
    if is_placeholder(wrong):
        return True
    return not wrong.vouched and (wrong.mirrored or proof.answer or count >= altered_crc_frames)

def describe(wrong):
    count, stored = wrong.judge.findings, hex(wrong.stored, width = wrong.digits)
    if is_placeholder(wrong):
        return "every %s (%d) is the placeholder %s" % (wrong.name, count, stored)
    words = "every %s (%d) is wrong, the first being %s where %s is expected"
    words = words % (wrong.name, count, stored, hex(wrong.computed, width = wrong.digits))
    return words + (", and the UDP source ports look overwritten by a mirror" if wrong.mirrored else "")

def finish():
    unexplained = [wrong for wrong in (icrcs, vcrcs) if not name_mistakes(wrong)]
    spoiled = [wrong for wrong in unexplained if is_spoiled(wrong)]
    if not spoiled:
        return
    facts = "; ".join([describe(wrong) for wrong in spoiled])
    if proof.answer:
        message = "the packets are answered, so their CRCs changed on the way to the file or go unchecked: " + facts
    else:
        message = "the senders or the capture spoiled the CRCs, and no answer shows which: " + facts

    # Right ICRCs vouch for the packets of a sniffer that does not keep the VCRC.
    if proof.answer or spoiled == [vcrcs] and is_placeholder(vcrcs) and icrc.exercised:
        altered.caveat(" and ".join([wrong.name + "s" for wrong in spoiled]) + " not checked")
    else:
        altered.inconclusive("every CRC is wrong, and nothing shows that the receivers took those packets")
    first = min([wrong.first for wrong in spoiled], key = lambda p: p.frame.number)
    altered.report(message, at = first, related = [proof.answer], subject = "the capture")
    for wrong in spoiled:
        wrong.judge.withdraw("no %s of the capture is right" % wrong.name)

noting_icrcs = on(icrc, note_icrc)
noting_vcrcs = on(vcrc, note_vcrc)
vouching = on("vcrc.ok && !icrc.ok", vouch)
on(icrc, on_wrong_icrc)
on(vcrc, on_wrong_vcrc)
trying_icrc = on(icrc, try_icrc, paused = True)
trying_vcrc = on(vcrc, try_vcrc, paused = True)
on_finish(finish)
