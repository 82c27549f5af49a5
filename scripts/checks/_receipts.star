"""What became of packets that a receiver may drop: were they answered, or sent again?"""

load("_hosts.star", "hosts")
load("_times.star", "longer", "since")

# Requests of one fault that are followed at a time, and how far an ACK may lie ahead of one.
FOLLOWED, ACK_REACH = 8, 4096

# A capture that ends sooner after a request may have ended before its answer.
PATIENCE = 100 * ms

let(
    draws_answer = "bth.standard && bth.service in {RC, XRC} && !bth.response || cm_req",
    sequence_nak = "known(aeth.reason) && aeth.kind == NAK && aeth.reason == 0",
    accepts = "bth.response && !sequence_nak || cm_rep || cm_rej || cm_mra",
)

waiting = table(max_keys = 1000, expire = 10 * s)  # lists of requests, by sender and receiver

def new_fault(p):
    """Starts the record of the packets from one host to another that have the same fault."""
    return state(
        first = p,
        count = 0,
        open = 0,
        open_since = None,
        answer = None,
        resend = None,
        resent_qp = None,
        went_on = False,  # new requests to that QP followed the resend
        peer_heard = False,
        nak = False,
    )

def follow(fault, p):
    """Adds a packet to a record."""
    fault.count += 1
    if fault.answer or not p.matches("draws_answer"):
        return
    if p.bth.dest_qp == fault.resent_qp and p.matches("rc && !rc.retransmit && !rc.duplicate"):
        fault.went_on = True
    if fault.open == FOLLOWED:
        return
    if not fault.open:
        fault.open_since = now()
    fault.open += 1
    fault.peer_heard = fault.peer_heard or p.matches("known(conn.src_qp)")
    request = struct(fault = fault, qp = p.bth.dest_qp, psn = p.bth.psn, tid = p.get("mad.tid"))
    waiting[hosts(p)] = waiting.get(hosts(p), []) + [request]
    _traffic.resume()

def was_dropped(fault):
    """Whether the capture shows that the receiver took none of the packets."""
    if fault.answer:
        return False

    # Where the answers would not show, a sender that goes on after its resend must have had one.
    if not fault.peer_heard or capture().one_way:
        return bool(fault.resend) and not fault.went_on
    return bool(fault.resend or fault.nak or fault.open and longer(since(fault.open_since), PATIENCE))

def _repeats(p, request):
    if request.tid != None:
        return p.cm_req and p.mad.tid == request.tid
    return p.bth.dest_qp == request.qp and p.bth.psn == request.psn and not p.matches("bth.response || rc.duplicate")

def _answers(p, request):
    if not p.matches("accepts") or p.get("mad.tid") != request.tid:
        return False
    if request.tid != None:
        return True
    if p.get("conn.src_qp") not in (None, request.qp):
        return False
    return psn_diff(p.bth.psn, request.psn) in range(ACK_REACH)

def _close(ends, request):
    request.fault.open -= 1
    waiting[ends].remove(request)
    if not waiting[ends]:
        waiting.pop(ends)

def _on_packet(p):
    src, dst = hosts(p)
    for request in list(waiting.get((src, dst), [])):
        if _repeats(p, request):
            if not request.fault.resend:
                request.fault.resend, request.fault.resent_qp = p.frame.number, request.qp
            _close((src, dst), request)
    for request in list(waiting.get((dst, src), [])):
        request.fault.peer_heard = True
        if _answers(p, request):
            request.fault.answer = request.fault.answer or p.frame.number
            _close((dst, src), request)
        elif p.bth.psn == request.psn and p.matches("sequence_nak"):
            request.fault.nak = True
    if not waiting:
        _traffic.pause()

_traffic = on("roce && has(bth.psn)", _on_packet, paused = True)
