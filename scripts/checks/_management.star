"""What the management checks share."""

REMEMBERED = 10000

def _watch(rule, when, faults, doubt, on_fault):
    faulty = "(%s)" % " || ".join(["(%s)" % fault for fault in faults])
    on("(%s) && %s" % (when, faulty), on_fault)

    # This reports nothing. It counts each event as judged, or as unknown if the capture lacks what a fault reads.
    rule.always("%s || !%s" % (faulty, faulty), when = "(%s) && !(%s && (%s))" % (when, faulty, doubt))

def _message(p, faults):
    return [message for fault, message in faults.items() if p.matches(fault)][0]

def judge_packets(rule, when, faults):
    """Like `rule.never(faults, when = when)`, with one finding for the retries, segments and reply of a TID.

    A MAD with a bad ICRC may not be what was sent, and counts as unknown.
    """
    reported = set()

    def on_fault(p):
        if p.icrc and p.icrc.ok == 0:
            rule.unknown("the MAD's ICRC is bad")
            return
        message = _message(p, faults)
        incident = (p.mad.mgmt_class, p.mad.tid, message) if p.mad else p.frame.number
        if incident not in reported:
            if len(reported) >= REMEMBERED:
                reported.clear()
            reported.add(incident)
            rule.report(message)

    _watch(rule, when, faults, "icrc && known(icrc.ok) && !icrc.ok", on_fault)

def judge_transactions(rule, when, faults, at, doubt = None):
    """Like `rule.never(faults, when = when)`, with the finding at the frame that the expression `at` numbers.

    A fault counts as unknown if the transaction meets `doubt`.
    """

    def on_fault(p):
        if doubt and p.matches(doubt):
            rule.unknown("the capture may lack frames of the transaction")
            return
        frame = p.get(at)
        ends = set([p.txn.first_frame, p.txn.request_frame, p.txn.response_frame, p.txn.last_frame])
        rule.report(_message(p, faults), at = frame, related = sorted([n for n in ends if n and n != frame]))

    _watch(rule, when, faults, doubt or "false", on_fault)
