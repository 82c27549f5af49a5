"""Compares a RoCEv2 adapter's counters with the wire. Give each as its rise during the capture."""

nic = param("nic", "10.0.0.1", "The adapter's IP address")
mac = param("mac", "00:00:00:00:00:00", "Its MAC address, for pause frames")

SENT, RECEIVED = "bth && ip.src == " + nic, "bth && ip.dst == " + nic
COUNTERS = {
    "sent": SENT,
    "received": RECEIVED,
    "sequence_naks": RECEIVED + " && aeth.reason == PSN_SEQUENCE_ERROR",
    "rnr_naks": RECEIVED + " && aeth.kind == RNR_NAK",
    "ce_marks": RECEIVED + " && ip.ecn == CE",
    "cnps_sent": SENT + " && cnp",
    "cnps_received": RECEIVED + " && cnp",
    "pauses_sent": "pfc && eth.src == " + mac,
}

agree = rule("counters.agree", "The adapter's counters equal what the wire shows")

def audit(name, condition):
    claimed = param(name, None, "The adapter's count; not compared if not given")
    wire = state(count = 0)

    def count(_):
        wire.count += 1

    def compare():
        agree.check(wire.count == claimed, "%s: the adapter counted %s, and the wire shows %d" % (name, claimed, wire.count))

    if claimed != None:
        on(condition, count)
        on_finish(compare)

for name, condition in COUNTERS.items():
    audit(name, condition)
