"""A scoreboard of remote memory: a read returns what was written, and an atomic the old value.

It assumes that only RDMA changes the memory. ibscript delivers each message once, whatever was lost or sent
again, so the model has no code for replay.
"""

ORDER = param("byte_order", "little", "How the responder keeps an atomic's number: little or big")
param("r_key", 0, "The region to model; all if 0")

PAGE = 4 * KB
OP, STATUS = enum("msg.op"), enum("msg.status")

let(
    r_key = "choose(reth, reth.r_key, atomic_eth.r_key)",
    address = "choose(reth, reth.va, atomic_eth.va)",
    length = "choose(reth, reth.dma_length, 8)",
    illegible = "(reth || atomic_eth) && !(known(r_key) && known(address) && known(length))",
    modelled = "!illegible && length > 0 && (param.r_key == 0 || r_key == param.r_key)",
)

reads = rule("memory.read", "A read returns what was written")
atomics = rule("memory.atomic", "An atomic returns the old value")

# For each page of each host, the pieces that were stored in it, no two of which overlap.
pages = table(max_keys = 16384)

# The writes and atomics that have been sent and have not ended, by host.
under_way = {}

def access_of(p):
    start = p.get("address")
    return struct(
        host = p.format("{ip.dst} {grh.dgid} {lrh.dlid}"),
        queue = (p.bth.dest_qp, p.conn.direction),
        psn = p.bth.psn,
        r_key = p.get("r_key"),
        start = start,
        end = start + p.get("length"),
        first_frame = p.msg.first_frame if p.msg else p.frame.number,
        last_frame = p.frame.number,
    )

def overlap(a, b):
    return a.start < b.end and b.start < a.end

def cut(piece, start, end):
    """The part of a piece that lies between two addresses. Its data is None if the capture does not tell it."""
    start, end = max(start, piece.start), min(end, piece.end)
    data = piece.data and piece.data[start - piece.start:end - piece.start]
    return struct(start = start, end = end, data = data, by = piece.by)

def page_keys(access):
    return [(access.host, page) for page in range(access.start // PAGE, (access.end - 1) // PAGE + 1)]

def pieces_at(access):
    found = [piece for key in page_keys(access) for piece in pages.get(key, []) if overlap(piece, access)]
    return [cut(piece, access.start, access.end) for piece in found]

def precedes(a, b):
    """Whether the responder must have carried out a before b."""
    return psn_diff(b.psn, a.psn) > 0 and a.queue == b.queue or a.last_frame < b.first_frame

def store(access, data):
    if any([not precedes(piece.by, access) for piece in pieces_at(access)]):
        data = None  # either may have come last
    new = struct(start = access.start, end = access.end, data = data, by = access)
    for key in page_keys(access):
        kept = [cut(new, key[1] * PAGE, (key[1] + 1) * PAGE)]
        for old in pages.get(key, []):
            if old.start < new.start:
                kept.append(cut(old, old.start, new.start))
            if old.end > new.end:
                kept.append(cut(old, new.end, old.end))
        pages[key] = kept

def compare(judge, access, data, describe):
    """Judges the bytes that a read or an atomic returned, as far as the model knows them."""
    known = [piece for piece in pieces_at(access) if piece.data and piece.by.r_key == access.r_key]
    if not known:
        return
    if data == None:
        judge.unknown("the capture lacks some of the data")
        return
    returned = struct(start = access.start, end = access.end, data = data, by = access)
    wrong = [piece for piece in known if cut(returned, piece.start, piece.end).data != piece.data]
    rivals = [store for store in under_way.get(access.host, {}).values() if overlap(store, access)]
    certain = [piece for piece in wrong if precedes(piece.by, access) and not any([overlap(piece, r) for r in rivals])]
    if certain:
        judge.check(False, describe(certain[0], cut(returned, certain[0].start, certain[0].end)), related = [certain[0].by.first_frame])
    elif wrong:
        judge.unknown("another write or atomic was under way")
    else:
        judge.check(True)

def describe_read(stored, returned):
    at = [i for i in range(len(stored.data)) if stored.data[i] != returned.data[i]][0]
    return "the read returned {} at {:#x}, where {} was written".format(
        returned.data[at:at + 8].hex(),
        stored.start + at,
        stored.data[at:at + 8].hex(),
    )

def describe_atomic(stored, returned):
    return "the atomic returned {:#x} from {:#x}, which held {:#x}".format(
        int.from_bytes(returned.data, ORDER),
        stored.start,
        int.from_bytes(stored.data, ORDER),
    )

def run_atomic(p, access):
    """Returns what the atomic left in memory."""
    old, request = p.msg.original, p.atomic_eth
    if old == None:
        return None
    compare(atomics, access, old.to_bytes(8, ORDER), describe_atomic)
    if request.swap_add == None or request.compare == None:
        return None
    if p.msg.op == OP.FETCH_ADD:
        return ((old + request.swap_add) % (1 << 64)).to_bytes(8, ORDER)
    return (request.swap_add if old == request.compare else old).to_bytes(8, ORDER)

def on_request(p):
    access = access_of(p)
    under_way.setdefault(access.host, {})[access.queue, access.psn] = access

def on_message(p):
    access, done = access_of(p), p.msg.status == STATUS.OK
    under_way.get(access.host, {}).pop((access.queue, access.psn), None)
    if p.msg.op == OP.READ:
        if done:
            compare(reads, access, p.msg.data, describe_read)
    elif not done:
        store(access, None)
    elif p.msg.op in (OP.FETCH_ADD, OP.COMPARE_SWAP):
        store(access, run_atomic(p, access))
    else:
        store(access, p.msg.data)

def on_gap(_):
    pages.clear()
    for judge in reads, atomics:
        if judge.findings:
            judge.withdraw("the capture may lack a write")
            judge.inconclusive("data differs, but the capture may lack a write")

let(stores = "atomic_eth || reth && bth.operation not in {RDMA_READ_REQUEST, FLUSH}")
on("modelled && stores && !rc.retransmit", on_request)
on("modelled && msg.op not in {SEND, FLUSH}", on_message)
on("msg.op not in {SEND, READ, FLUSH} && illegible", on_gap)
on("episode.kind in {GAP, NOT_CAPTURED, UC_GAP}", on_gap)
