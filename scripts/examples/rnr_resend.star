"""After an RNR NAK, everything from the refused packet on must be sent again in time."""

within = param("within", 1 * s, "The time allowed after an RNR NAK")

resent = rule("rnr.resend-all", "After an RNR NAK, every request in flight is sent again")

# Both are keyed by the connection and the requester's direction.
highest = {}  # the last PSN that was sent for the first time
waiting = {}  # the timer that runs until that PSN comes again

def on_request(p):
    key = (p.conn.id, p.conn.direction)
    if not p.rc.retransmit:
        highest[key] = p.bth.psn
    elif key in waiting and p.bth.psn == highest.get(key):
        waiting.pop(key).cancel()
        resent.check(True, "")

def on_rnr_nak(p):
    key = (p.conn.id, 1 - p.conn.direction)
    if key in waiting:
        return
    if key not in highest:
        resent.unknown("the refused request is not in the capture, or not paired")
        return

    def expired():
        waiting.pop(key)
        resent.check(False, "PSN {bth.psn} was refused, and PSN %d was not sent again within %s" % (highest[key], duration(within)))

    waiting[key] = timer(within, expired)

def at_the_end():
    if waiting:
        resent.unknown("the trace ends before the time is up", len(waiting))

on("rc && !bth.response", on_request)
on("conn && aeth.kind == RNR_NAK", on_rnr_nak)
on_finish(at_the_end)
