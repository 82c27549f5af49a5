load("_traffic.star", "SEND", "fires_at")

DOWN, UP = packet(link = {"carrier": 0}), packet(link = {"carrier": 1})
CREDIT = packet(link = {"vl": 0})
SOUND, FLAGGED = [packet(bth = {"opcode": "RC_SEND_ONLY"}, frame = {"errors": errors}) for errors in (0, 1)]

def test_a_lost_carrier():
    assert.eq(fires_at("link_trouble", [SEND, CREDIT, UP, DOWN]), 4)

def test_a_flagged_frame_among_frames_like_it():
    assert.eq(fires_at("link_trouble", [SOUND, SOUND, FLAGGED]), 3)
    assert.eq(fires_at("link_trouble", [FLAGGED, SOUND, DOWN, UP], kinds = "UP"), 4)
