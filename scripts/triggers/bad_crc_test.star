load("_traffic.star", "SEND", "answer", "fires_at", "run")

NATIVE = answer("ACK", lrh = {})
CREDIT = packet(link = {"vl": 0})

def test_right_crcs_do_not_fire():
    assert.eq(fires_at("bad_crc", [SEND, NATIVE, CREDIT]), None)

def test_each_wrong_crc_fires():
    good = trace([SEND, NATIVE, CREDIT])
    assert.eq(fires_at("bad_crc", good.corrupt(1)), 1)
    assert.eq(fires_at("bad_crc", good.corrupt(2, at = -1)), 2)
    assert.eq(fires_at("bad_crc", good.corrupt(3, at = -1)), 3)

def test_only_the_chosen_crcs_fire():
    assert.eq(fires_at("bad_crc", trace([SEND, NATIVE]).corrupt(1).corrupt(2, at = -1), crcs = ["vcrc"]), 2)
    assert.fails(lambda: run("bad_crc", [SEND], crcs = ["fcs"]), "choose from")

def test_a_crc_that_was_cut_off_does_not_fire():
    assert.eq(fires_at("bad_crc", trace([SEND]).corrupt(1).snap(60)), None)
