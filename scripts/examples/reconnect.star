"""Checks the first PSN of a connection that was set up out of band, where no CM message shows it."""

param("qp", 0, "The queue pair that receives")
param("psn", 0, "The PSN that it was told to expect")
param("since", 0 * s, "When it was connected again, counted from the first frame", unit = "ns")

fresh = rule("reconnect.psn", "The first request has the agreed PSN", subject = "QP {bth.dest_qp}")

def on_first_request(p):
    agreed = p.matches("bth.psn == param.psn")
    fresh.check(agreed, "the first request to QP {bth.dest_qp} has PSN {bth.psn}, expected {param.psn}")
    first.pause()

first = on("rc && !bth.response && bth.dest_qp == param.qp && frame.time >= param.since", on_first_request)
