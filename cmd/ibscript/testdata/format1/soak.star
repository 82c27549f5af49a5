recording(before = 0, repeat = 2)
trigger(counter("bth", 20, per = "conn.id"))
