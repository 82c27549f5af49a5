"""NCCL's transfers."""

param("nccl_hang", 1 * s, "How long an NCCL channel may stand still while it is owed data or an ACK")

DEBT = enum("nccl_channel.owed")

hang = rule(
    "nccl.hang",
    "What an NCCL receiver grants is sent and acknowledged",
    severity = "warning",
    spec = "NCCL, src/transport/net_ib/p2p.cc: ncclIbIsend and ncclIbPostFifo",
    why = "Every rank of the job waits for this transfer.",
    causes = [
        "The sender's rank crashed, is stuck in its own work, or has not entered this collective.",
        "The sender waits for data from a rank that the capture does not show.",
        "If an ACK is owed, the path is broken or paused.",
    ],
    next = "Start at the host that waits for nobody. List all channels with show -Y nccl_channel.",
)

# By sender and receiver: the channels that have stood still to the end.
stalled = table(max_keys = 100000)

def on_stalled(p):
    c = p.nccl_channel
    stalled.setdefault((c.sender, c.receiver), []).append(struct(
        owed = c.owed,
        open = c.open,
        frame = c.open_frame,
        qp = c.qp,
        idx = c.idx,
        silence = c.silence,
        doubt = c.doubt,
    ))

def plural(n, noun):
    return "%d %s%s" % (n, noun, "" if n == 1 else "s")

def spell(hosts):
    hosts = sorted(hosts)
    return ", ".join(hosts[:3]) + (" and %d more" % (len(hosts) - 3) if len(hosts) > 3 else "")

def describe(debtor, creditor, what, channels):
    first = channels[0]
    return "%s has owed %s %s for %s: %s on %s, the oldest %sto QP %s" % (
        debtor,
        creditor,
        what,
        duration(min([c.silence for c in channels])),
        plural(sum([c.open for c in channels]), "grant"),
        plural(len(channels), "channel"),
        "" if first.idx == None else "number %d " % first.idx,
        hex(first.qp),
    )

def blame(host, awaited, ungranted):
    """Says whether a host that owes data is itself kept waiting."""
    if host in awaited:
        return "; %s itself waits for data from %s" % (host, spell(awaited[host]))
    if host in ungranted:
        return "; %s waits for nobody in the capture, and also owes %s the next grant" % (host, spell(ungranted[host]))
    return "; %s waits for nobody in the capture" % host

def judge():
    # By receiver: the senders that it waits for, and those to which it has granted nothing more.
    awaited, ungranted = {}, {}
    for (sender, receiver), channels in stalled.items():
        waits = any([c.owed != DEBT.GRANT for c in channels])
        (awaited if waits else ungranted).setdefault(receiver, []).append(sender)
    for (sender, receiver), channels in stalled.items():
        for debt in (DEBT.DATA, DEBT.ACK):
            owing = sorted([c for c in channels if c.owed == debt and not c.doubt], key = lambda c: c.frame)
            if not owing:
                continue
            if debt == DEBT.DATA:
                debtor, text = sender, describe(sender, receiver, "data", owing) + blame(sender, awaited, ungranted)
            else:
                debtor, text = receiver, describe(receiver, sender, "an ACK", owing)
            hang.report(
                text,
                at = owing[0].frame,
                related = [c.frame for c in owing[1:8]],
                subject = "%s > %s, %s" % (sender, receiver, "data" if debt == DEBT.DATA else "ACK"),
                values = {"owes": debtor, "grants": sum([c.open for c in owing]), "waits_for": sorted(awaited.get(debtor, []))},
            )
        doubted = [c for c in channels if c.owed != DEBT.GRANT and c.doubt]
        hang.unknown("the capture may lack what is owed", len(doubted))

hang.judges("nccl_channel")
on("nccl_channel.silence >= param.nccl_hang", on_stalled)
on_finish(judge)
