load("_testing_rc.star", "exchange", "finds_all", "run", "send", "sends", "write")
load("_testing_story.star", "cannot_tell", "finds", "passes")

def unreliable(*steps, **options):
    return run(service = "UC", *steps, **options)

def test_message_lost_fails():
    for native in (False, True):
        finds("uc.message-lost@2", unreliable(sends(10, 12), native = native), "PSN 11 of")
    finds("uc.message-lost@2", unreliable(send(10, "FIRST"), send(13, "LAST"), send(14)), "PSNs 11 to 12")
    finds("uc.message-lost@2", unreliable(sends(0xffffff, 1)), "PSN 0 of")
    finds_all(["uc.message-lost@2", "uc.message-lost@3"], unreliable(sends(10, 12, 14)))

def test_message_lost_allows_the_wrap_a_late_start_and_another_queue_pair():
    passes("uc.message-lost", unreliable(send(0xfffffe, "LAST"), send(0xffffff), send(40, qp = 0x23), send(0)))

def test_message_lost_is_in_doubt_if_the_capture_dropped_frames():
    cannot_tell("uc.message-lost", verify(".", exchange(sends(10, 12), "UC").edit(2, frame = {"lost": 1})))

def test_a_damaged_packet_is_one_incident():
    finds_all(["link.icrc@2"], verify(".", exchange(sends(10, 11, 12), "UC").corrupt(2)))

def test_a_broken_message_is_incomplete_and_the_next_is_whole():
    messages = exchange([send(10, "FIRST"), send(12, "LAST"), send(13)], "UC").select("msg")
    assert.eq([m.format("{msg.status}") for m in messages], ["INCOMPLETE", "OK"])

def test_the_rules_on_sequence_size_and_pad_cover_uc():
    finds_all(["rc.opcode-sequence@2"], unreliable(send(10), send(11, "LAST")))
    finds_all(["rc.payload-size@1"], unreliable(send(10, "FIRST", 1000)))
    finds_all(["rc.pad@1"], unreliable(send(10, "FIRST", 1023)))
    finds_all(["rc.write-length@1"], unreliable(write(10, "ONLY", 8, length = 12)))

def test_psn_repeat_fails_once():
    stuck = [send(10, "FIRST"), send(10, "MIDDLE"), send(10, "LAST")]
    finds("uc.psn-repeat@2", unreliable(stuck), "has PSN 10 again, expected 11")
    assert.eq(unreliable(stuck, capture = {"exact": True}).verdict, "fail")

def test_psn_repeat_allows_a_mirrors_copy():
    once = exchange(sends(10, 11), "UC")
    passes("uc.psn-repeat", verify("uc.star", [once[0], once[0], once[1]]))
