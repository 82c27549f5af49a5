"""Compares a RoCEv2 adapter's counters with the wire. Give each as its rise during the capture."""

nic = param("nic", "10.0.0.1", "The adapter's IP address")
mac = param("mac", "", "Its MAC address, for pause frames")

# A parameter that is text names an address once it is read as an expression.
let(nic_ip = nic, nic_mac = mac or "00:00:00:00:00:00")
let(sent = "bth && ip.src == nic_ip", received = "bth && ip.dst == nic_ip")

COUNTERS = {
    "sent": "sent",
    "received": "received",
    "sequence_naks": "received && aeth.reason == PSN_SEQUENCE_ERROR",
    "rnr_naks": "received && aeth.kind == RNR_NAK",
    "ce_marks": "received && ip.ecn == CE",
    "cnps_sent": "sent && cnp",
    "cnps_received": "received && cnp",
    "pauses_sent": "pfc && eth.src == nic_mac",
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
        message = "%s: the adapter counted %s, and the wire shows %d" % (name, claimed, wire.count)
        agree.check(wire.count == claimed, message, subject = name, values = {"claimed": claimed, "wire": wire.count})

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
    present.cover("sent || received", msg = "no RoCEv2 packet is from or to {param.nic}; give -p nic=ADDRESS")
