"""Checks the first PSN of a connection that was set up out of band, where no CM message shows it."""

qp = param("qp", 0, "The queue pair that receives")
psn = param("psn", 0, "The PSN that it was told to expect")
since = param("since", 0 * s, "When it was connected again, counted from the first frame", unit = "ns")

REQUEST = "bth.dest_qp == %d && rc && !bth.response && frame.time >= %d" % (qp, since)

fresh = rule("reconnect.psn", "The first request has the agreed PSN")

def on_first_request(p):
    fresh.check(p.bth.psn == psn, "the first request to QP {bth.dest_qp} has PSN {bth.psn}, expected %d" % psn)
    first.pause()

first = on(REQUEST, on_first_request)
