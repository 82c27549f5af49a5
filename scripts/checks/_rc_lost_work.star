"""Episodes in which a work request fails, or may have: refusals, retries used up, and silence."""

load(
    "_rc_recovery_rules.star",
    "ack_missing",
    "ack_timeout",
    "ack_wait",
    "nak_fatal",
    "nak_reaction",
    "retry_exhausted",
    "rnr",
)
load("_stories.star", "HOSTS", "KIND", "by_count", "error_if", "exact", "psns", "recovery", "taken_unsent", "tell")
load("_times.star", "NO_TIMES", "longer")

MOST_RETRIES = 7  # the count has three bits; for RNR NAKs this value means no limit
INVALID_REQUEST = 1
NAK_CODES = {1: "invalid request", 2: "remote access error", 3: "remote operational error", 4: "invalid RD request"}

# One missed frame can hide the answer to one request. It takes more to hide the answers to this many.
SEVERAL_REQUESTS = 3

def _may_exceed_mtu(length):
    """Whether a payload fills a path MTU above the smallest, or may be too large for plain Ethernet."""
    return length in (512, 1024) or length > 1400

def _clues(p):
    """What else the capture shows that may be the cause."""
    e = p.episode
    clues = []
    if e.lone_version:
        clues.append("it is sent as RoCEv{episode.lone_version}, and only RoCEv{3 - episode.lone_version} is answered")
    if e.length and p.conn.mtu and e.peer_mtu and e.peer_mtu != p.conn.mtu:
        clues.append("the requester's path MTU is {conn.mtu}, and the responder's {episode.peer_mtu}")
    elif e.length and e.largest_acked != None and e.length > e.largest_acked and _may_exceed_mtu(e.length):
        clues.append("it has {episode.length} bytes and none above {episode.largest_acked} was taken: compare MTUs")
    return "".join(["; " + clue for clue in clues])

def on_fatal_nak(p):
    e = p.episode
    code = e.syndrome & 0x1f
    if code not in NAK_CODES:
        return  # rc.aeth reports it
    story = psns(e) + " was refused with NAK {episode.nak_code} (" + NAK_CODES[code] + ")"
    if e.request_frame:
        story += ": {episode.opcode} in frame {episode.request_frame}"
    if e.va != None:
        story += ", address {episode.va}, key {episode.r_key}"
        story += ", {episode.dma_length} bytes" if e.dma_length else ""
    if code == INVALID_REQUEST and e.requests:
        story += "; reads and atomics open with it: {episode.requests}"
        story += " of the {conn.read_limit} offered" if p.conn.read_limit != None else ""
    elif code == INVALID_REQUEST:
        story += _clues(p)
    tell(nak_fatal, p, story, subject = HOSTS + ", NAK {episode.nak_code}")

def _drew_rnr_naks(e):
    return psns(e) + " drew {episode.rnr_naks} " + by_count(e.rnr_naks, "RNR NAK", "RNR NAKs")

def _not_ready_story(p):
    return _drew_rnr_naks(p.episode) + "; " + recovery(p)

def on_not_ready(p):
    e = p.episode
    refused = e.awaiting and not e.answered_frame
    limit = MOST_RETRIES if e.rnr_retry_count == None else e.rnr_retry_count
    if refused and e.tries <= limit and limit < min(e.rnr_naks, MOST_RETRIES):
        tell(rnr, p, _drew_rnr_naks(e) + ", which uses up the RNR retry count of {episode.rnr_retry_count}", "error")
    elif refused and not e.lossy and e.silence and e.silence > max(4 * e.rnr_wait, 5 * nak_reaction):
        story = _drew_rnr_naks(e) + ", and then the requester gave up: it was to wait {episode.rnr_wait}, "
        tell(rnr, p, story + "and was silent for {episode.silence}", "error")
    else:
        tell(rnr, p, _not_ready_story, error_if(taken_unsent(p)))
        if not e.answered_frame and e.rnr_naks > 1:
            rnr.inconclusive("the capture ends with a request that was refused again and again")

def _used_up(p):
    """Whether the requester resent as often as it may, to no avail, and then fell silent."""
    e = p.episode
    limit = p.conn.retry_count
    interval = max(e.longest_wait or 0, e.waited or 0)
    if e.continued or not e.both_ways or not longer(e.silence, interval) and p.conn.closed_frame == None:
        return False
    if e.tries >= (MOST_RETRIES if limit == None else limit):
        # A single answer, to the last try, is a recovery. If each try was answered, the answers are being lost.
        return e.acked_before and e.tries > 1 if e.answered_frame else p.matches("conn.resolved != AMBIGUOUS")
    sure = p.conn.lossless or limit == None and e.two_way and e.tries > 1
    return sure and not e.answered_frame and longer(e.silence, 4 * interval) and (e.two_way or exact(p))

def _ignored_nak(p):
    """Whether a sequence NAK has had all the time that it needs, and has drawn no resend."""
    e = p.episode
    if not e.awaiting or e.answered_frame or e.lossy or p.conn.provisional and not exact(p):
        return False
    return longer(e.silence, nak_reaction if p.conn.closed_frame else ack_wait)

def _in_doubt(p):
    """Whether the capture shows two or more tries, and not that the last one did any good."""
    e = p.episode
    if e.answered_frame:
        return e.acked_before and e.tries > 2 and not e.continued and p.conn.retry_count == None
    if e.tries > 1:
        return e.two_way or not e.continued
    if not e.two_way:
        return e.both_ways and not e.continued and longer(e.silence, e.waited) and p.matches("conn.resolved != AMBIGUOUS")
    return (e.silence == None or e.silence > p.conn.skew) and (p.conn.lossless or not e.continued)

def judge_retries(p):
    """Reports a requester that gave up, and returns whether it did."""
    e = p.episode
    if e.answered_frame and e.continued or e.kind == KIND.NOT_READY:
        return False
    if e.tries and _used_up(p):
        story = psns(e) + " was sent again {episode.tries} " + by_count(e.tries, "time", "times")
        story += ", and then the requester fell silent" + ("; " if e.silence == None else " for {episode.silence}; ")
        if e.answered_frame:
            story += "the tap saw answers, so they were probably lost after it"
        elif e.kind == KIND.READ_GAP:
            story += "its response never came"
        elif e.acked_frame:
            story += "the first try was acknowledged by frame {episode.acked_frame}, but no repeat was answered"
        elif e.naks:
            story += "the responder asked for it with a NAK in frame {episode.nak_frame}, and never took it"
        else:
            story += "it was never acknowledged" + _clues(p)
        tell(retry_exhausted, p, story)
        return True
    if e.naks and _ignored_nak(p):
        story = psns(e) + " drew a NAK in frame {episode.nak_frame}, and was not sent again in {episode.silence}"
        tell(retry_exhausted, p, story + ("; the retry count is 0" if p.conn.retry_count == 0 else ""))
        return True
    if e.tries and _in_doubt(p):
        retry_exhausted.inconclusive("the capture ends with a request that was tried in vain")
    return False

def clues_if_unanswered(p):
    return "" if p.episode.answered_frame or p.episode.acked_before else _clues(p)

def on_unanswered(p):
    e = p.episode
    if e.waited == None:
        ack_missing.unknown(NO_TIMES)
        return
    story = psns(e) + " got no answer in {episode.waited} and was not sent again"
    story += by_count(e.requests, "", "; unanswered requests after it: {episode.requests - 1}")
    story += ("" if e.two_way else "; the responder never answered on this connection") + _clues(p)
    timeout = ack_timeout or p.conn.ack_timeout
    several = e.requests >= SEVERAL_REQUESTS

    # In a simulation all is over long before ack_wait, so there the other answers show how long is long.
    slow = exact(p) and e.waited > 10 * (e.slowest or 0)
    overdue = e.waited > ack_wait or (slow or several and not e.two_way) and p.conn.closed_frame != None
    if not overdue or p.conn.provisional and not exact(p):
        ack_missing.unknown("the trace ends before the ACK is due")
        if slow:
            ack_missing.inconclusive("the capture ends with a request whose answer is late")
    elif p.conn.lossless and (e.two_way or exact(p)):
        tell(ack_missing, p, story, "error")
    elif several:
        # A requester whose timer has run out without a resend may have had answers that the tap did not see.
        stuck = e.two_way and not e.lossy and timeout != None and (timeout == 0 or e.waited < timeout)
        tell(ack_missing, p, story + ("" if stuck else "; or else the answers pass the tap by"), error_if(stuck))
    elif e.lossy or timeout == None or timeout and e.waited > 4 * timeout and p.conn.retry_count != 0:
        ack_missing.unknown("the requester did not try again, so the capture probably lacks the ACK")
    else:
        tell(ack_missing, p, story + "; or else the capture missed the answer")
