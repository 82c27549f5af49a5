"""A live key for each connection, looked up at each request."""

trigger(counter("!bth.response", 1000 * 1000 * 1000, per = "bth.dest_qp"))
