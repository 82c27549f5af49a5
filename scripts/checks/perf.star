"""Performance management."""

load("_topology.star", "far_end_words", "name_of", "node_words", "port_words")

counter_start = param("counter_start", 1, "Least value of an error counter at its first poll that is reported")
counter_rise = param("counter_rise", 1, "Least rise of an error counter between two polls that is reported")
counter_ports = param("counter_ports", 100000, "Ports whose reported error counters are remembered")

LEAST_START = max(counter_start, 1)
LEAST_RISE = max(counter_rise, 1)
ALL_PORTS = 255

# The bit of CapabilityMask2 without which PortCountersExtended holds leftovers in place of error counters.
EXTENDED_ERRORS = 2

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
    "A port's error counters are 0, and stay there",
    severity = "warning",
    spec = "rdma-core, infiniband-diags/ibqueryerrors.c",
    why = "The port is losing or damaging packets, or has done so since its counters were last cleared.",
    causes = [
        "A bad cable, connector or transceiver.",
        "Congestion or a dead route, for discards; a wrong P_Key, for constraint errors.",
        "Nobody has cleared the counters since an old fault or a restart.",
    ],
    next = "Clear the counters with perfquery -R, and read them again under load.",
)

# Each counter has two flags: its first value was reported, and a rise was. Clearing the counter resets both.
FIRST_FLAGS = [1 << 2 * i for i in range(len(BITS))]

# Of each port: the flags of all its counters.
reported = table(max_keys = counter_ports)

# Of each agent: whether its PortCountersExtended has error counters.
has_extended = table(max_keys = counter_ports)

def fault(name, was, value, saturates):
    """Returns a format for what is wrong with a counter, or None. At the first poll, `was` is None."""
    if was != None and value - was >= LEAST_RISE:
        return "{0} rose from {1} to {2}"
    if saturates and value == (1 << BITS[name]) - 1:
        return "{0} is saturated at {2}"
    if was == None and value >= LEAST_START:
        return "{0} is {2}"
    return None

def where(agent, number):
    if number == ALL_PORTS:
        return "all ports of " + node_words(agent)
    return port_words(agent, number) + far_end_words(agent, number)

def describe(agent, number, port, news):
    faults = ", ".join([words.format(name, was, value) for words, name, was, value in news])
    return "%s: %s" % (where(agent, number) if name_of(agent) else port, faults)

def judge(p, number, poll, saturates):
    agent = p.txn.responder
    port = "%s %s" % (agent, "all ports" if number == ALL_PORTS else "port %d" % number)
    flags = reported.get(port, 0)
    news, values = [], {}
    for name, first, was, value in zip(BITS, FIRST_FLAGS, poll.previous or [None] * len(BITS), poll.current):
        if value == was or not (value or was):
            continue
        if value < (was or 0):
            flags &= ~(3 * first)
        flag = first if was == None else 2 * first
        words = value and not flags & flag and fault(name, was, value, saturates)
        if words:
            flags |= flag
            news.append((words, name, was, value))
            values[name] = value
    reported[port] = flags
    if news:
        errors.report(
            lambda _: describe(agent, number, port, news),
            at = p.txn.response_frame,
            related = [poll.previous_frame],
            subject = port,
            values = values,
        )

let(answered = "txn.status == 0 && mad.mgmt_class == PERF")

basic = changed(
    ["response.port_counters." + name for name in BITS],
    key = ["txn.responder", "response.port_counters.port_select"],
    when = "answered && response.port_counters",
    first = True,
)
extended = changed(
    ["response.port_counters_extended." + name for name in BITS],
    key = ["txn.responder", "response.port_counters_extended.port_select"],
    when = "answered && response.port_counters_extended",
    first = True,
)

def on_basic(p):
    judge(p, p.response.port_counters.port_select, basic, saturates = True)

def on_extended(p):
    valid = has_extended.get(p.txn.responder)
    if valid or valid == None and extended.previous:
        judge(p, p.response.port_counters_extended.port_select, extended, saturates = False)
    elif valid == None and any(extended.current):
        errors.unknown("the agent's ClassPortInfo, which says whether it has extended error counters, was not seen")

def on_capabilities(p):
    has_extended[p.txn.responder] = p.response.class_port_info.capability_mask2 & EXTENDED_ERRORS != 0

errors.judges("answered && known(response.port_counters.vl15_dropped)")
errors.judges("answered && known(response.port_counters_extended.vl15_dropped)")
on(basic, on_basic)
on(extended, on_extended)
on("answered && known(response.class_port_info.capability_mask2)", on_capabilities)
