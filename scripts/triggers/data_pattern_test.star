load("_traffic.star", "fires_at", "request", "run")

TRAFFIC = [request("RC_SEND_ONLY", payload = unhex(data)) for data in ["deadbe00", "0000deadbeef", "dead12ef"]]

def test_anywhere_in_the_payload():
    assert.eq(fires_at("data_pattern", TRAFFIC), 2)

def test_at_an_offset():
    assert.eq(fires_at("data_pattern", TRAFFIC, offset = 2), 2)
    assert.eq(fires_at("data_pattern", TRAFFIC, offset = 0), None)

def test_any_nibble():
    assert.eq(fires_at("data_pattern", TRAFFIC, pattern = "DE AD ?? EF", offset = 0), 3)
    assert.eq(fires_at("data_pattern", TRAFFIC, pattern = "1?ef"), 3)

def test_what_is_not_hex_is_refused():
    for pattern in ["", "abc", "dexxad"]:
        assert.fails(lambda: run("data_pattern", TRAFFIC, pattern = pattern), "two hex digits")
