"""Checks NVMe over Fabrics: capsules, statuses, and that each completion has its command."""

decoder("nvme.dec")

let(
    capsule = "conn.protocol == NVME && msg.op == SEND",
    carried = "len(nvme_cmd.data)",
)

rule(
    "nvme.capsule-size",
    "A capsule is a completion of 16 bytes or a command of at least 64",
    why = "The receiver cannot parse anything else.",
    causes = ["A wrong length in the work request", "The connection does not carry NVMe"],
    next = "Look at msg.data with show -V, and check any --decode-as.",
).always(
    "msg.length == 16 || msg.length >= 64",
    when = "capsule && msg.complete",
    msg = "a capsule of {msg.length} bytes",
    at = "msg.first_frame",
)

rule(
    "nvme.in-capsule",
    "Data that a command places in its capsule is there",
    why = "The controller fails the command, or takes stale bytes for data.",
    causes = ["The host left a buffer out of the Send"],
    next = "Compare the descriptor with the work request's scatter list.",
).always(
    "nvme_in_capsule.offset <= carried && nvme_in_capsule.offset + nvme_in_capsule.length <= carried",
    when = "nvme_in_capsule && msg.complete",
    msg = "command {nvme_cmd.cid} names {nvme_in_capsule.length} bytes at offset {nvme_in_capsule.offset}," +
    " but carries {carried}",
    at = "msg.first_frame",
)

rule(
    "nvme.status",
    "Commands succeed",
    severity = "info",
    why = "A failed command is legal, and often the first sign of trouble.",
    causes = ["The host probes for an optional feature", "A wrong namespace or block range", "A media error"],
    next = "Find the command with show -Y 'nvme_cmd.cid == ID'.",
).always("nvme_cqe.status == SUCCESS", msg = "command {nvme_cqe.cid} ended with {nvme_cqe.status}")

_stray = rule(
    "nvme.stray-completion",
    "A completion answers an open command",
    why = "The host may complete the wrong request, or reset the controller.",
    causes = ["The controller completed a command twice", "It sent a stale buffer"],
    next = "List the ID's commands and completions with show -Y 'nvme_cmd.cid == ID || nvme_cqe.cid == ID'.",
)

_latency = histogram("NVMe command latency", unit = "ns")
_capture = capture()
_queues = {}  # by conn.id

def _queue(p):
    if p.conn.id not in _queues:
        # `whole` means that the capture holds every capsule since the handshake.
        whole = p.conn.handshake_frame != None
        _queues[p.conn.id] = state(whole = whole, commands = {}, early = {}, strays = [], last_command = 0)
    return _queues[p.conn.id]

def _lose_track(p):
    queue = _queue(p)
    _stray.unknown(_PARTIAL, len(_unmatched(queue)))
    queue.whole, queue.commands, queue.early, queue.strays = False, {}, {}, []

_PARTIAL = "the capture lacks some of the queue's capsules"

def _unmatched(queue):
    return queue.strays + [completion for waiting in queue.early.values() for completion in waiting]

# A message is emitted when it is acknowledged, and the two directions may be recorded out of order.
# So either half of a pair may come first, and waits for the other.
def _match(queue, cid):
    commands, completions = queue.commands.get(cid), queue.early.get(cid)
    while commands and completions:
        completion = completions.pop(0)
        if completion.time + _capture.skew < commands[0]:
            queue.strays.append(completion)
        else:
            _stray.check(True)
            _latency.add(max(0, completion.time - commands.pop(0)))

def _on_capsule(p):
    queue = _queue(p)
    if p.nvme_cmd and p.nvme_cmd.cid != None:
        if queue.whole:
            queue.last_command = p.msg.start
            queue.commands.setdefault(p.nvme_cmd.cid, []).append(p.msg.start)
            _match(queue, p.nvme_cmd.cid)
    elif not p.nvme_cqe or p.nvme_cqe.cid == None:
        _lose_track(p)
    elif queue.whole:
        cid = p.nvme_cqe.cid
        queue.early.setdefault(cid, []).append(struct(cid = cid, time = p.msg.start, frame = p.msg.first_frame))
        _match(queue, cid)
    else:
        _stray.unknown(_PARTIAL)

def _finish():
    for queue in _queues.values():
        for completion in _unmatched(queue):
            # Only a later command, with no gap before it, shows that the capture missed none.
            if completion.time + _capture.skew < queue.last_command:
                message = "no command with ID %s is open" % hex(completion.cid, width = 4)
                _stray.check(False, message, at = completion.frame)
            else:
                _stray.unknown("the capture may have missed the command")

on("conn.protocol == NVME && rc.gap > 0", _lose_track)
on("capsule", _on_capsule)
on_finish(_finish)
