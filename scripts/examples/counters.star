"""Compares a RoCEv2 adapter's counters with the wire. Give each as its rise during the capture."""

nic = param("nic", "10.0.0.1", "The adapter's IP address")
mac = param("mac", "", "Its MAC address, for pause frames")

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

# With a wrong address, every counter of zero would agree.
present = rule("counters.adapter", "The adapter is in the capture")

agree = rule("counters.agree", "The adapter's counters equal what the wire shows")

def audit(name, condition):
    claimed = param(name, None, "The adapter's count; not compared if not given")
    wire = state(count = 0)

    def count(_):
        wire.count += 1

    def compare():
        agree.check(wire.count == claimed, "%s: the adapter counted %s, and the wire shows %d" % (name, claimed, wire.count))

    if claimed == None:
        return False
    if type(claimed) != "int":
        fail("%s=%s: give a whole number" % (name, claimed))
    if name == "pauses_sent" and not mac:
        fail("pauses_sent needs the adapter's address: give -p mac=ADDRESS")
    on(condition, count)
    on_finish(compare)
    return True

if any([audit(name, condition) for name, condition in COUNTERS.items()]):
    present.cover("(%s) || (%s)" % (SENT, RECEIVED), msg = "no RoCEv2 packet is from or to %s; give -p nic=ADDRESS" % nic)
