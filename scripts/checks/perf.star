"""Performance management."""

counter_rise = param("counter_rise", 1, "Least rise of an error counter between two polls that is reported")
counter_ports = param("counter_ports", 100000, "Ports whose error counters are remembered")

# The error counters, with their widths in PortCounters. There they stop at their highest value.
BITS = {
    "symbol_error_counter": 16,
    "link_error_recovery_counter": 8,
    "link_downed_counter": 8,
    "port_rcv_errors": 16,
    "port_rcv_remote_physical_errors": 16,
    "port_rcv_switch_relay_errors": 16,
    "port_xmit_discards": 16,
    "port_xmit_constraint_errors": 8,
    "port_rcv_constraint_errors": 8,
    "local_link_integrity_errors": 4,
    "excessive_buffer_overrun_errors": 4,
    "vl15_dropped": 16,
}

errors = rule(
    "perf.counter",
    "No port's error counter rises between polls, or stands at its highest value",
    severity = "warning",
    why = "The port is losing or damaging packets now, or has counted so many that it can show no more.",
    causes = [
        "A bad cable, connector or transceiver.",
        "Congestion or a dead route, for discards; a wrong P_Key, for constraint errors.",
        "Nobody has cleared the counters since an old fault.",
    ],
    next = "Clear the counters with perfquery -R, and read them again under load.",
)

polls = {}  # (agent, port, attribute): (frame, values)
reported = {}  # (agent, port): the counters reported since they were last cleared

def on_counters(p):
    reply = p.response
    counters = reply.port_counters or reply.port_counters_extended
    agent = "LID %d" % reply.lrh.slid if reply.lrh else reply.grh.sgid if reply.grh else reply.ip.src
    port = (agent, counters.port_select)
    key = port + (reply.mad.attr_id,)
    values = [getattr(counters, name) for name in BITS]
    if None in values or key not in polls and len(polls) >= counter_ports:
        errors.unknown("the counters are cut off, or there are more ports than counter_ports")
        return
    earlier, before = polls.get(key, (None, values))
    polls[key] = (p.txn.response_frame, values)

    known = reported.setdefault(port, set())
    news = []
    for (name, bits), was, value in zip(BITS.items(), before, values):
        if value < was:
            known.discard(name)
        elif name in known:
            continue
        elif value - was >= max(counter_rise, 1):
            known.add(name)
            news.append("%s rose from %d to %d" % (name, was, value))
        elif reply.port_counters and value == (1 << bits) - 1:
            known.add(name)
            news.append("%s is saturated at %d" % (name, value))
    errors.check(
        not news,
        "%s port %d: %s" % (agent, counters.port_select, ", ".join(news)),
        at = p.txn.response_frame,
        related = [earlier] if earlier else [],
    )

on("txn.status == 0 && (response.port_counters || response.port_counters_extended)", on_counters)
