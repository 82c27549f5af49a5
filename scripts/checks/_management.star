"""What the management checks share."""

REMEMBERED = 10000
BAD_CRC = "icrc && known(icrc.ok) && !icrc.ok"
DAMAGED = "the MAD's ICRC is bad"

def _any(faults):
    return "(%s)" % " || ".join(["(%s)" % fault for fault in faults])

def _watch(rule, when, faults, doubt, on_fault):
    faulty = _any(faults)
    on("(%s) && %s" % (when, faulty), on_fault)

    # This reports nothing. It counts each event as judged, or as unknown if the capture lacks what a fault reads.
    rule.always("%s || !%s" % (faulty, faulty), when = "(%s) && !(%s && (%s))" % (when, faulty, doubt))

def _message(p, faults):
    return [message for fault, message in faults.items() if p.matches(fault)][0]

def judge_packets(rule, when, faults):
    """Like `rule.never(faults, when = when)`, with one finding for the retries, segments and reply of a TID.

    A MAD with a bad ICRC may not be what was sent. It counts as unknown, unless the capture has spoiled every MAD's.
    """
    reported = set()
    doubted = state(findings = [], good_crc = False)

    def on_fault(p):
        message, bad_crc = _message(p, faults), p.matches(BAD_CRC)
        incident = (p.mad.mgmt_class, p.mad.tid, message, bad_crc) if p.mad else p.frame.number
        if incident in reported:
            return
        if len(reported) >= REMEMBERED:
            reported.clear()
        reported.add(incident)
        if not bad_crc:
            rule.report(message)
        elif len(doubted.findings) < REMEMBERED:
            doubted.findings.append((p.format(message), p))
        else:
            rule.unknown(DAMAGED)

    def on_good_crc(_):
        doubted.good_crc = True

    def settle():
        for message, p in doubted.findings:
            if doubted.good_crc:
                rule.unknown(DAMAGED)
            else:
                rule.report(message, at = p)

    _watch(rule, when, faults, BAD_CRC, on_fault)
    on(all_of("mad && icrc.ok", "(%s) && %s && %s" % (when, _any(faults), BAD_CRC)), on_good_crc)
    on_finish(settle)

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
