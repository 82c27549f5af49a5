"""Unreliable datagrams."""

load("_hosts.star", "hosts", "recall", "recent", "remember")

qkey_lifetime = param("qkey_lifetime", 60 * s, "How long the Q_Key of a join or a SIDR reply is taken to hold")
qkey_targets = param("qkey_targets", 10000, "Latest groups and services whose Q_Keys are kept")

qkey = rule(
    "ud.qkey",
    "A datagram carries the Q_Key of QP 1, of its group, or of the SIDR reply",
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

# A group is named by its MGID, and a service by (client, server, QP).
announced = recent(qkey_targets)
reported = recent(qkey_targets)
latest = state(group = 0, service = 0)

def announce(p, target, q_key, source):
    sound = p.icrc.ok != 0
    remember(announced, target, struct(q_key = q_key, source = source, frame = p.frame.number, time = now()) if sound else None)

def judge(p, target):
    given = recall(announced, target)
    if not given or now() - given.time > qkey_lifetime:
        return
    if p.deth.q_key == given.q_key:
        qkey.check(True)
        return
    incident = (given.frame, hosts(p)[0], p.deth.src_qp, p.deth.q_key)
    if p.icrc.ok == 0:
        qkey.unknown("the datagram's ICRC is bad")
    elif not recall(reported, incident):
        remember(reported, incident, True)
        message = "the Q_Key is {deth.q_key}, expected %s from the %s (from QP {deth.src_qp})"
        qkey.check(False, message % (hex(given.q_key, width = 8), given.source), related = [given.frame])

def on_multicast(p):
    if now() - latest.group > qkey_lifetime:
        multicasts.pause()
    judge(p, p.grh.dgid)

def on_unicast(p):
    if now() - latest.service > qkey_lifetime:
        unicasts.pause()
    src, dst = hosts(p)
    judge(p, (src, dst, p.bth.dest_qp))

DATAGRAM = "bth.service == UD && has(deth.src_qp)"
multicasts = on(DATAGRAM + " && grh && bth.dest_qp == 0xffffff", on_multicast, paused = True)
unicasts = on(DATAGRAM + " && bth.dest_qp in {2..0xfffffe}", on_unicast, paused = True)

def on_join(p):
    announce(p, p.get("mc_member_record[0].mgid"), p.get("mc_member_record[0].q_key"), "group's MCMemberRecord")
    latest.group = now()
    multicasts.resume()

def on_sidr_reply(p):
    server, client = hosts(p)
    announce(p, (client, server, p.cm_sidr_rep.qpn), p.cm_sidr_rep.q_key, "SIDR reply")
    latest.service = now()
    unicasts.resume()

on("mad.method == GET_RESP && mad.status == 0 && has(mc_member_record.q_key)", on_join)
on("cm_sidr_rep.status == SUCCESS && has(cm_sidr_rep.q_key)", on_sidr_reply)

# The last member's leave ends a group, which may come back with another key.
on("mad.method in {DELETE, DELETE_RESP} && has(mc_member_record.mgid)", lambda p: remember(announced, p.get("mc_member_record[0].mgid"), None))
