"""Follows both ends of each connection through their CM messages, for the rules of cm.star."""

load("_hosts.star", "hosts", "recall", "recent", "remember")

REASON = enum("cm_reject_reason")
REDIRECTS = (REASON.PORT_AND_CM_REDIRECT, REASON.PORT_REDIRECT)
YIELDING = (REASON.CONSUMER_REJECT, REASON.DUPLICATE_LOCAL_COMM_ID)
ANSWER = {"REQ": "REP", "REP": "RTU", "DREQ": "DREP"}
TIMEOUT_UNIT = 4096 * ns

# A mirror's copy of a message comes sooner than this, and has its PSN.
COPY_DELAY = 10 * ms

def _timeout(code):
    return None if code == None else TIMEOUT_UNIT << code

def _connection():
    return state(first_frame = None, live = False, closed = False, slow = False, rejected = False, crossed = False, reuses = None, data = False, retries = None)

def _end(connection, id, qpn = None, peer = None, timeout = None):
    """One side. It waits `timeout` for the answer to the last message that it `sent`."""
    return state(connection = connection, id = id, qpn = qpn, peer = peer, timeout = timeout, peer_timeout = None, start_psn = None, sent = None)

def follow_cm(ids, timeout, reject, stale, grace, late_percent, connections):
    """Declares the handlers that judge the four rules. The result takes what only the data packets show."""
    seen = state(both_ways = False)

    def give_up(end):
        sent, connection = end.sent, end.connection
        if not sent or not sent.open:
            return
        sent.open = False

        # Data may stand in for the RTU, and of two DREQs that cross one may be ignored.
        crossed = sent.name == "DREQ" and end.peer.sent and end.peer.sent.name == "DREQ"
        if connection.slow or crossed or sent.name != "DREQ" and connection.data:
            return
        if sent.allowed == None or now() - sent.time <= sent.allowed + grace:
            timeout.unknown("the capture does not show the timeout pass")
        elif capture().lossless and (sent.name == "REQ" or seen.both_ways) or sent.name == "REQ" and connection.retries == 0 and seen.both_ways:
            timeout.check(False, "%s got no %s within %s" % (describe(sent), ANSWER[sent.name], duration(sent.allowed)), at = sent.frame)
        else:
            timeout.unknown("a message that is not sent again was probably answered")

    ends = recent(2 * connections, give_up)  # by (sender, receiver, its communication ID)
    transactions = recent(2 * connections)  # by (message, sender, receiver, TID)
    early = recent(connections)  # times of the answers to nothing, by the end that they name
    qps = recent(2 * connections)
    latest_requests = recent(connections)
    by_frame = recent(connections)
    used_after_close = recent(connections)

    def describe(sent):
        return "the %s from %s to %s" % (sent.name, sent.src, sent.dst)

    def slow(connection, message, related):
        # What else is sent again follows from the same loss.
        if not connection.slow:
            connection.slow = True
            timeout.check(False, message, related = [related])

    def repeated(p, end, name):
        sent = end.sent if end else None
        if not sent or sent.name != name or sent.tid != p.mad.tid:
            return False
        waited = now() - sent.time
        if waited >= COPY_DELAY or p.bth.psn != sent.psn:
            slow(end.connection, "%s is sent again after %s: it or its %s was lost or late" % (describe(sent), duration(waited), ANSWER[name]), sent.frame)
        return True

    def send(p, end, name, src, dst):
        tid, answered = p.mad.tid, recall(early, (src, dst, end.id))
        end.sent = state(
            name = name,
            src = src,
            dst = dst,
            tid = tid,
            psn = p.bth.psn,
            frame = p.frame.number,
            time = now(),
            allowed = end.timeout,
            open = answered == None or now() - answered > capture().skew,
            sound = p.icrc.ok != 0,
        )
        remember(transactions, (name, src, dst, tid), end)

    def settle(end):
        """Ends the wait of an end, for an answer that the capture need not show."""
        if end and end.sent:
            end.sent.open = False

    def answer(end, name):
        sent = end.sent
        if not sent or not sent.open:
            return
        sent.open, seen.both_ways = False, True
        waited = now() - sent.time
        if waited <= grace:
            timeout.check(True)
        elif sent.allowed == None:
            timeout.unknown("the capture lacks the timeout")
        elif waited * 100 > sent.allowed * late_percent:
            slow(end.connection, "the %s to %s comes after %s, with a timeout of %s: the first may have been lost" % (name, describe(sent), duration(waited), duration(sent.allowed)), sent.frame)
        else:
            timeout.check(True)

    def answered_end(p, message, name, src, dst):
        """Finds the end whose message of that name this one answers, and judges the IDs."""
        tid = p.mad.tid
        end = recall(ends, (dst, src, message.remote_comm_id))
        if not (end and end.sent and end.sent.name == name and end.sent.tid == tid):
            by_tid = recall(transactions, (name, dst, src, tid))
            if by_tid and by_tid.sent.name == name and by_tid.sent.open:
                end = by_tid
        if not end or not end.sent or end.sent.name != name:
            remember(early, (dst, src, message.remote_comm_id), now())
            ids.unknown("the capture lacks the message that is answered")
            return None

        # A REP is where the passive side first gives its ID.
        local = message.local_comm_id if name == "REQ" else end.peer.id
        if message.remote_comm_id == end.id and message.local_comm_id == local:
            ids.check(True)
        elif end.sent.tid != tid or not end.sent.sound or p.icrc.ok == 0:
            ids.unknown("a message is damaged, or of another transaction")
            return None
        elif end.sent.open:
            ids.check(False, "the %s has local ID %s and remote ID %s, expected %s and %s from the %s" % (
                ANSWER[name],
                hex(message.local_comm_id),
                hex(message.remote_comm_id),
                hex(local),
                hex(end.id),
                name,
            ), related = [end.sent.frame])
            end.connection.slow = True
        answer(end, ANSWER[name])
        return end

    def add_end(p, message, src, dst, connection):
        # RD and XRC connect something other than the QP.
        qpn = message.local_qpn if message.local_eecn == 0 and p.icrc.ok != 0 else None
        end = _end(connection, message.local_comm_id, qpn)
        end.start_psn = message.starting_psn
        remember(ends, (src, dst, end.id), end)
        return end

    def claim_qp(p, end, src):
        """Gives a QP to its new connection, and returns the one that had it."""
        if not end.qpn:
            return None
        qp = (src, p.vlan.id if p.vlan else None, end.qpn)
        before = recall(qps, qp)
        remember(qps, qp, end.connection)
        return before

    def reuse_message(end):
        return "the REQ offers QP %s, which is still connected, expected a DREQ first" % hex(end.qpn, width = 6)

    def on_req(p):
        (src, dst), req = hosts(p), p.cm_req
        old = recall(ends, (src, dst, req.local_comm_id))
        if old and old.start_psn == req.starting_psn and not old.connection.closed and repeated(p, old, "REQ"):
            return
        if old:
            give_up(old)
        connection = _connection()
        connection.first_frame, connection.retries = p.frame.number, req.max_cm_retries
        end = add_end(p, req, src, dst, connection)
        end.timeout, end.peer_timeout = _timeout(req.remote_cm_response_timeout), _timeout(req.local_cm_response_timeout)
        send(p, end, "REQ", src, dst)
        remember(by_frame, p.frame.number, connection)

        opposite = recall(latest_requests, (dst, src))
        if opposite and opposite.sent.name == "REQ" and opposite.sent.open:
            connection.crossed, opposite.connection.crossed = True, True
        remember(latest_requests, (src, dst), end)

        before = claim_qp(p, end, src)
        if not before or not before.live:
            if end.qpn:
                stale.check(True)
        elif capture().lossless:
            stale.check(False, reuse_message(end), related = [before.first_frame])
            connection.rejected = True
        else:
            connection.reuses = before.first_frame
            stale.unknown("the capture may lack the teardown")

    def on_rep(p):
        (src, dst), rep = hosts(p), p.cm_rep
        old = recall(ends, (src, dst, rep.local_comm_id))
        if old and old.peer and old.peer.id == rep.remote_comm_id and old.start_psn == rep.starting_psn and not old.connection.closed and repeated(p, old, "REP"):
            return
        settle(old)
        active = answered_end(p, rep, "REQ", src, dst) or _end(_connection(), rep.remote_comm_id)
        end = add_end(p, rep, src, dst, active.connection)
        end.peer, active.peer, end.timeout = active, end, active.peer_timeout
        end.connection.live = True
        end.connection.first_frame = end.connection.first_frame or p.frame.number
        claim_qp(p, end, src)
        send(p, end, "REP", src, dst)

    def on_rtu(p):
        src, dst = hosts(p)
        answered_end(p, p.cm_rtu, "REP", src, dst)
        settle(recall(ends, (src, dst, p.cm_rtu.local_comm_id)))

    def on_mra(p):
        src, dst = hosts(p)
        end = recall(ends, (dst, src, p.cm_mra.remote_comm_id))
        if end and end.sent and end.sent.open:
            more = _timeout(p.cm_mra.service_timeout)

            # All of the service time may be used without the answer seeming late.
            end.sent.allowed = None if more == None else (now() - end.sent.time + more + grace) * 100 // late_percent

    def on_rej(p):
        (src, dst), rej = hosts(p), p.cm_rej
        own, end = recall(ends, (src, dst, rej.local_comm_id)), recall(ends, (dst, src, rej.remote_comm_id))
        settle(own)
        if end:
            answer(end, "REJ")
        elif not own:
            end = _end(_connection(), rej.remote_comm_id)
            remember(ends, (dst, src, end.id), end)
            remember(early, (dst, src, end.id), now())
        connection = (end or own).connection
        reported, connection.rejected, connection.live = connection.rejected, True, False
        if reported or rej.reason == REASON.TIMEOUT and connection.slow:
            return
        if rej.reason == REASON.STALE_CONNECTION and end and connection.reuses:
            stale.check(False, reuse_message(end), at = connection.first_frame, related = [connection.reuses, p])
            return
        message = "%s rejects the connection with %s: {cm_rej.reason}" % (src, dst)
        if rej.private_data and any(list(rej.private_data.elems())):
            message += ", with private data beginning " + hex(rej.private_data[:16])
        routine = rej.reason in REDIRECTS or connection.crossed and rej.reason in YIELDING
        reject.check(routine, message, related = [connection.first_frame] if connection.first_frame else [])

    def on_dreq(p):
        (src, dst), dreq = hosts(p), p.cm_dreq
        end, peer = recall(ends, (src, dst, dreq.local_comm_id)), recall(ends, (dst, src, dreq.remote_comm_id))
        if repeated(p, end, "DREQ"):
            return
        settle(end)
        if peer and peer.sent and peer.sent.name != "DREQ":
            settle(peer)
        linked = peer and peer.peer and peer.peer.id == dreq.local_comm_id
        if not end:
            end = _end(peer.connection if peer else _connection(), dreq.local_comm_id)
            remember(ends, (src, dst, end.id), end)
        if not end.peer or end.peer.id != dreq.remote_comm_id:
            end.peer = _end(end.connection, dreq.remote_comm_id)
        connection = end.connection
        if not connection.closed:
            connection.live, connection.closed, connection.slow = False, True, False
        send(p, end, "DREQ", src, dst)
        if not linked or not peer.qpn or dreq.remote_qpn == None or p.icrc.ok == 0:
            ids.unknown("the capture lacks the QP number")
        elif dreq.remote_qpn == peer.qpn:
            ids.check(True)
        else:
            ids.check(False, "the DREQ names QP {cm_dreq.remote_qpn}, expected the peer's " + hex(peer.qpn, width = 6), related = [connection.first_frame])
            connection.slow = True

    def on_drep(p):
        (src, dst), drep = hosts(p), p.cm_drep
        answered_end(p, drep, "DREQ", src, dst)
        end = recall(ends, (src, dst, drep.local_comm_id))
        if end:
            end.connection.live, end.connection.closed = False, True
            if end.sent and end.sent.name != "DREQ":
                settle(end)

    def carries_data(request_frame):
        connection = recall(by_frame, request_frame)
        if connection:
            connection.data = True

    def first_use_after(closed_frame):
        first = not recall(used_after_close, closed_frame)
        if first:
            remember(used_after_close, closed_frame, True)
        return first

    def finish():
        for end in ends.old.values() + ends.new.values():
            give_up(end)

    on("has(cm_req.local_comm_id)", on_req)
    on("has(cm_rep.remote_comm_id)", on_rep)
    on("has(cm_rtu.remote_comm_id)", on_rtu)
    on("has(cm_mra.remote_comm_id)", on_mra)
    on("has(cm_rej.reason)", on_rej)
    on("has(cm_dreq.remote_comm_id)", on_dreq)
    on("has(cm_drep.remote_comm_id)", on_drep)
    on_finish(finish)
    return struct(carries_data = carries_data, first_use_after = first_use_after)
