"""After an RNR NAK, everything from the refused packet on must be sent again in time."""

within = param("within", 1 * s, "The time allowed after an RNR NAK", unit = "ns")

resent = rule("rnr.resend-all", "After an RNR NAK, every request in flight is sent again")

MOST_IN_FLIGHT = 8192  # bounds the memory where no ACK is captured

# Both are keyed by the connection and the requester's direction.
sent = table()  # the PSNs of the requests that no ACK covers yet, in order
waiting = {}  # the PSNs that must come again, and the timer that runs until they have

def on_request(p):
    key = (p.conn.id, p.conn.direction)
    if not p.rc.retransmit:
        psns = sent.setdefault(key, [])
        psns.append(p.bth.psn)
        if len(psns) > MOST_IN_FLIGHT:
            psns.pop(0)
    elif key in waiting:
        waiting[key].owed.pop(p.bth.psn, None)
        if not waiting[key].owed:
            waiting.pop(key).timer.cancel()
            resent.check(True)

def on_ack(p):
    key = (p.conn.id, 1 - p.conn.direction)
    psns = sent.get(key, [])
    while psns and psn_diff(psns[0], p.bth.psn) <= 0:
        psns.pop(0)
    if key in waiting and psn_diff(waiting[key].owed.keys()[0], p.bth.psn) <= 0:
        waiting.pop(key).timer.cancel()
        resent.unknown("a resend was acknowledged, but is not in the capture")

def on_rnr_nak(p):
    key = (p.conn.id, 1 - p.conn.direction)
    if key in waiting:
        return
    owed = {psn: True for psn in sent.get(key, []) if psn_diff(psn, p.bth.psn) >= 0}
    if p.bth.psn not in owed:
        resent.unknown("the refused request is not in the capture, or not paired")
        return

    def expired():
        waiting.pop(key)
        message = "PSN %d was not sent again within {param.within} of the RNR NAK for PSN {bth.psn}"
        resent.check(False, message % owed.keys()[0])

    waiting[key] = struct(owed = owed, timer = timer(within, expired))

def at_the_end():
    if waiting:
        resent.unknown("the trace ends before the time is up", len(waiting))

on("rc && !bth.response && !rc.duplicate && bth.service != UC", on_request)
on("conn && aeth.kind == ACK", on_ack)
on("conn && aeth.kind == RNR_NAK", on_rnr_nak)
on_finish(at_the_end)
