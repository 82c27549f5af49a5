load("_traffic.star", "SEND", "fires_at")

def mad(mgmt_class, method, attr_id, status = 0):
    return packet(lrh = {}, mad = {"mgmt_class": mgmt_class, "method": method, "attr_id": attr_id, "status": status})

TRAFFIC = [
    SEND,
    mad("SUBN_LID_ROUTED", "GET", 0x11),
    mad("SUBN_LID_ROUTED", "GET", 0x15),
    mad("SUBN_LID_ROUTED", "SET", 0x15),
    mad("PERF", "GET", 0x12),
    mad("PERF", "GET_RESP", 0x12, status = 0x1c),
]

def test_any_mad_by_default():
    assert.eq(fires_at("mad_type", TRAFFIC), 2)

def test_each_parameter_narrows_it():
    assert.eq(fires_at("mad_type", TRAFFIC, attribute = 0x15), 3)
    assert.eq(fires_at("mad_type", TRAFFIC, attribute = 0x15, method = "SET"), 4)
    assert.eq(fires_at("mad_type", TRAFFIC, **{"class": "PERF"}), 5)
    assert.eq(fires_at("mad_type", TRAFFIC, failed = True), 6)
    assert.eq(fires_at("mad_type", TRAFFIC, attribute = 0x11, method = "SET"), None)
