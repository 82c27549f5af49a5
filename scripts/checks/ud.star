"""Unreliable datagrams."""

load("_hosts.star", "hosts")

qkey_lifetime = param("qkey_lifetime", 60 * s, "How long the Q_Key of a join or a SIDR reply is taken to hold")
qkey_targets = param("qkey_targets", 10000, "Latest groups and services whose Q_Keys are kept")

rule(
    "ud.length",
    "A datagram has at most 4096 bytes, padded to a multiple of four",
    spec = "IBTA vol. 1, C10-93.1.1 and 9.2.5; Linux rxe_req.c, rxe_requester",
    why = "A datagram is one packet, and no path MTU is larger. The receiver or a switch drops it.",
    causes = [
        "The sender does not hold the work request's length to the port's MTU.",
        "The sender sets PadCnt without adding the bytes, or the reverse.",
    ],
    next = "Compare the length in the sender's work request with active_mtu, and look at the end with show -V -x.",
    context = "from QP {deth.src_qp} to QP {bth.dest_qp}",
).never(
    {
        "len(payload) > 4096": "the datagram has {len(payload)} bytes, expected at most 4096",
        "transport.length % 4 != 0": "{len(payload)} bytes have a pad of {bth.pad_count}, expected {-len(payload) & 3}",
    },
    # mad.header judges the length of a MAD.
    when = "bth.service == UD && payload && !mad",
)

qkey = rule(
    "ud.qkey",
    "A datagram carries the Q_Key of QP 1, of its group, or of the SIDR reply",
    spec = "IBTA vol. 1, C9-49; Linux rxe_recv.c, check_keys",
    why = "The receiver drops a datagram with any other Q_Key, and tells nobody. QP 1 accepts only 0x80010000.",
    causes = [
        "The sender left the Q_Key at 0, as for QP 0, or used that of its own QP.",
        "The work request's Q_Key has its top bit set, which selects the QP's own.",
    ],
    next = "Check the Q_Key in the sender's work request or umad address, and the receiver's qkey violation counter.",
).always(
    "deth.q_key == 0x80010000",
    when = "bth.service == UD && deth && bth.dest_qp == 1",
    msg = "the Q_Key for QP 1 is {deth.q_key}, expected 0x80010000 (from QP {deth.src_qp})",
)

MULTICAST_QP = 0xffffff

# A group is named by its MGID, and a service by (client, server, QP).
announced = table(max_keys = qkey_targets, expire = qkey_lifetime)
reported = table(max_keys = qkey_targets)

def announce(p, target, q_key, source):
    if p.matches("!icrc.ok"):
        announced.pop(target, None)
    else:
        announced[target] = struct(q_key = q_key, source = source, frame = p.frame.number)
        datagrams.resume()

def on_datagram(p):
    if not announced:
        datagrams.pause()
        return
    src, dst = hosts(p)
    given = announced.get(dst if p.bth.dest_qp == MULTICAST_QP else (src, dst, p.bth.dest_qp))
    if not given:
        return
    if p.deth.q_key == given.q_key:
        qkey.check(True)
        return
    incident = (given.frame, src, p.deth.src_qp, p.deth.q_key)
    if p.matches("!icrc.ok"):
        qkey.unknown("the datagram's ICRC is bad")
    elif incident not in reported:
        reported[incident] = True
        message = "the Q_Key is {deth.q_key}, expected %s from the %s (from QP {deth.src_qp})"
        qkey.check(False, message % (hex(given.q_key, width = 8), given.source), related = [given.frame])

def on_join(p):
    announce(p, p.get("mc_member_record[0].mgid"), p.get("mc_member_record[0].q_key"), "group's MCMemberRecord")

# The last member's leave ends a group, which may come back with another key.
def on_leave(p):
    announced.pop(p.get("mc_member_record[0].mgid"), None)

def on_sidr_reply(p):
    server, client = hosts(p)
    announce(p, (client, server, p.cm_sidr_rep.qpn), p.cm_sidr_rep.q_key, "SIDR reply")

datagrams = on("bth.service == UD && has(deth.src_qp) && bth.dest_qp > 1", on_datagram, paused = True)
on("mad.method == GET_RESP && mad.status == 0 && has(mc_member_record.q_key)", on_join)
on("mad.method in {DELETE, DELETE_RESP} && has(mc_member_record.mgid)", on_leave)
on("cm_sidr_rep.status == SUCCESS && has(cm_sidr_rep.q_key)", on_sidr_reply)
