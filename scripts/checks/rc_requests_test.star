load("_testing.star", "fired")
load("_testing_rc.star", "ADDRESS", "PAIRED", "ack", "atomic", "data", "exchange", "finds_all", "handshake", "nak", "read", "request", "response", "run", "send", "write")
load("_testing_story.star", "finds", "passes")

def innocent(id, result):
    """Asserts that a rule judged something, and that another finding is no error."""
    assert.not_contains(result.rules_fired, id)
    assert.eq(result.verdict, "pass", str(fired(result)))
    assert.gt(result.rules[id].exercised, 0)

def test_opcode_sequence_fails():
    finds("rc.opcode-sequence@2", run(send(10), send(11, "MIDDLE")), "NO_MESSAGE open, expected SEND")
    finds("rc.opcode-sequence@2", run(send(10, "FIRST"), write(11, "LAST")), "SEND open, expected WRITE")
    finds("rc.opcode-sequence@2", run(send(10, "FIRST"), send(11)), "starts inside a SEND")
    finds("rc.opcode-sequence@2", run(write(10, "FIRST", length = 2048), read(11, 8)), "starts inside a WRITE")
    finds("rc.opcode-sequence@4", run(handshake(), send(10, "LAST")), "expected SEND")

def test_opcode_sequence_allows_a_late_start_and_interleaved_responses():
    passes("rc.opcode-sequence", run(send(10, "MIDDLE"), send(11, "LAST"), send(12)))
    answer = [response("SEND_ONLY", 500, 8), request("ACKNOWLEDGE", 500)]
    passes("rc.opcode-sequence", run(send(10, "FIRST"), answer, send(11, "LAST"), ack(11)))

def test_opcode_sequence_allows_a_hole_and_a_rewind():
    finds_all(["rc.capture-gap@2"], run(send(10, "FIRST"), send(12), ack(12)))
    rest = [send(11, "MIDDLE"), send(12, "LAST")]
    finds_all(["rc.nak-sequence@4"], run(send(10, "FIRST"), rest, nak(11), rest, ack(12)))

def test_payload_size_fails():
    finds("rc.payload-size@2", run(send(10, "FIRST"), send(11, "MIDDLE", 512)), "512 bytes, expected the path MTU of 1024")
    finds("rc.payload-size@4", run(handshake(), send(10, "FIRST", 2048)), "expected the path MTU of 1024")
    finds("rc.payload-size@1", run(send(10, "FIRST", 1000)), "expected a path MTU")
    finds("rc.payload-size@2", run(send(10, "FIRST"), send(11, "LAST", 0)), "empty")
    finds("rc.payload-size@2", run(send(10, "FIRST"), send(11, "LAST", 1025)), "at most the path MTU")
    finds("rc.payload-size@1", run(send(10, size = 1028), capture = {"mtu": 1024}), "at most the path MTU")
    finds("rc.payload-size@1", run(send(10, size = 4100)), "at most 4096")

def test_payload_size_fails_where_none_belongs():
    finds("rc.payload-size@2", run(send(10), ack(10, size = 4)), "expected none")
    finds("rc.payload-size@1", run(request("RDMA_READ_REQUEST", 10, 4)), "expected none")
    finds("rc.payload-size@1", run(request("FETCH_ADD", 10, 4)), "expected none")

def test_payload_size_allows_the_extremes():
    passes("rc.payload-size", run(send(10, size = 0), send(11, size = 1024), send(12, "FIRST"), send(13, "LAST", 1), send(14, "FIRST"), send(15, "LAST", 1024)))
    passes("rc.payload-size", run(send(10, size = 4096), capture = {"mtu": 4096}))

def test_payload_size_is_read_from_the_headers_of_a_cut_frame():
    passes("rc.payload-size", verify(".", exchange([send(10, "FIRST"), send(11, "MIDDLE")]).snap(128)))
    finds("rc.payload-size@2", verify(".", exchange([send(10, "FIRST"), send(11, "MIDDLE", 512)]).snap(128)), "512 bytes")

def test_pad_fails():
    finds("rc.pad@1", run(send(10, "FIRST", 1023)), "pad count is 1, expected 0")
    finds("rc.pad@1", run(send(10, size = 5, bth = {"pad_count": 0})), "5 bytes have a pad of 0, expected 3")

def test_pad_allows_every_remainder():
    passes("rc.pad", run([send(10 + size, size = size) for size in range(5)]))

def test_write_length_fails():
    finds("rc.write-length@1", run(write(10, "ONLY", 8, length = 12)), "carries 8 bytes, expected the 12")
    finds("rc.write-length@2", run(write(10, "FIRST", length = 1030), write(11, "LAST", 8)), "carries 1032 bytes, expected the 1030")
    finds("rc.write-length@1", run(write(10, "FIRST", length = 0x80000001)), "at most 2 GB")

def test_write_length_allows_pad_an_empty_write_and_the_largest():
    passes("rc.write-length", run(write(10, "ONLY", 0, length = 0), write(11, "FIRST", length = 1029), write(12, "LAST", 5), write(13, "FIRST", length = 0x80000000)))

def test_write_length_allows_a_hole_and_counts_a_resend_once():
    first, rest = write(10, "FIRST", length = 3072), [write(11, "MIDDLE"), write(12, "LAST")]
    finds_all(["rc.capture-gap@2"], run(first, rest[1], ack(12)))
    innocent("rc.write-length", run(first, rest, nak(11), rest, ack(12)))

def test_write_length_fails_once_a_hole_is_filled():
    first, rest = write(10, "FIRST", length = 3000), [write(11, "MIDDLE"), write(12, "LAST")]
    finds_all(["rc.psn-gap@2", "rc.write-length@5"], run(first, rest[1], nak(11), rest, ack(12)))

def test_duplicate_is_told_from_a_resend():
    copied = exchange([PAIRED, send(10), ack(10)])
    finds("rc.duplicate@6", verify(".", copied.duplicate(5)), "a mirror copied it")
    finds("rc.duplicate@7", verify(".", copied.duplicate(6)), "a mirror copied it")
    finds_all(["rc.retransmit@6"], run(PAIRED, send(10), send(10), ack(10)))

def test_a_late_repeat_is_a_resend_where_there_is_no_ip_id():
    finds_all(["rc.duplicate@6"], run(PAIRED, send(10), send(10), ack(10), native = True))
    finds_all(["rc.retransmit@6"], run(PAIRED, send(10), 70 * ms, send(10), ack(10), native = True))

def test_retransmit_differs_fails():
    for first, again, says in [
        (send(10), send(10, size = 12), "12 bytes, expected 8"),
        (send(10), write(10, "ONLY", 8, length = 8), "first sent as RC_SEND_ONLY"),
        (write(10, "ONLY", 8, length = 8), write(10, "ONLY", 8, length = 8, va = ADDRESS + 8), "the address is"),
        (atomic(10), atomic(10, ADDRESS + 8), "the address is"),
        (read(10, 4096), send(11), "within the 4096-byte read at 10"),
    ]:
        finds("rc.retransmit-differs@5", run(handshake(), first, again), says)

def test_retransmit_differs_allows_another_ack_request():
    innocent("rc.retransmit-differs", run(PAIRED, send(10), 70 * ms, send(10, bth = {"ack_req": 1}), ack(10)))

def test_a_read_may_have_any_span_while_the_mtu_is_unknown():
    for span in (1, 2, 4, 8, 16):
        finds_all([], run(read(10, 4096), send(10 + span)))

def test_read_retry_fails():
    for again, says in [
        (read(10, 4096, r_key = 0x78), "the key is 0x00000078"),
        (read(12, 4096, va = ADDRESS + 2048), "leave the first read's 4096 bytes"),
        (read(10, 4096, va = ADDRESS - 8), "leave the first read's 4096 bytes"),
    ]:
        found = run(handshake(), read(10, 4096), 70 * ms, again)
        finds_all(["rc.read-retry@5", "rc.retransmit@5"], found)
        assert.contains([f.message for f in found.findings if f.severity == "error"][0], says)

def test_read_retry_allows_the_rest_of_the_range():
    begun = [read(10, 4096), data(10, "FIRST"), data(11, "MIDDLE"), 70 * ms]
    innocent("rc.read-retry", run(handshake(), begun, read(12, 2048, va = ADDRESS + 2048), data(12, "FIRST"), data(13, "LAST")))

def test_service_fails_for_an_opcode_that_the_handshake_rules_out():
    uc = request("SEND_ONLY", 10, 8, bth = {"opcode": "UC_SEND_ONLY"})
    finds("rc.service@4", run(handshake(), uc), "connected as RC")
    finds("rc.service@5", run(PAIRED, uc), "one of UC")

def test_service_allows_a_uc_handshake():
    passes("rc.service", run(handshake(req = {"transport_service_type": 1}), send(10), service = "UC"))

def test_a_resend_must_carry_the_same_data():
    for first, other in [(b"abcdefgh", b"abcdXXXX"), (b"abcde", b"abcdX")]:
        steps = lambda again: [PAIRED, send(10, payload = first), 70 * ms, again, ack(10)]
        changed = run(steps(send(10, payload = other)))
        finds_all(["rc.retransmit@6", "rc.retransmit-data@6"], changed)
        assert.eq(changed.verdict, "pass")
        assert.eq(run(steps(send(10, payload = other)), capture = {"exact": True}).verdict, "fail")
        innocent("rc.retransmit-data", run(steps(send(10, payload = first, bth = {"ack_req": 1}))))

def test_an_atomic_write_has_eight_aligned_bytes():
    def atomic_write(size, va):
        asks = request("ATOMIC_WRITE", 10, size, reth = {"va": va, "dma_length": size})
        return run(PAIRED, asks, data(10, "ONLY", 0))

    finds_all(["rc.payload-size@5", "rc.write-length@5"], atomic_write(64, ADDRESS))
    finds("rc.atomic@6", atomic_write(8, ADDRESS + 3), "not 8-byte aligned")
    passes("rc.atomic", atomic_write(8, ADDRESS))

def test_the_ends_must_use_one_mtu():
    theirs = [response("SEND_FIRST", 500, 2048), response("SEND_LAST", 501, 8)]
    found = run(PAIRED, send(10, "FIRST"), send(11, "LAST"), ack(11, 10), theirs)
    finds("rc.payload-size@8", found, "a path MTU of 2048, and the other end one of 1024")

def test_a_resend_by_a_sender_that_keeps_its_ip_id_is_no_copy():
    finds_all(["rc.retransmit@6"], run(PAIRED, send(10), 500 * us, send(10), ack(10), native = True))
    finds_all(["rc.retransmit@6"], run(PAIRED, send(10), send(10), ack(10), native = True, capture = {"exact": True}))

def test_the_partition_is_that_of_the_handshake():
    begun = handshake(req = {"p_key": 0xffff})
    finds("rc.partition@4", run(begun, send(10, bth = {"p_key": 0x8001})), "the handshake's is 0xffff")
    passes("rc.partition", run(begun, send(10, bth = {"p_key": 0x7fff})))

def test_psn_range_fails_before_the_first_psn():
    finds("rc.psn-range@6", run(handshake(), send(10), ack(10), send(9)), "1 before the connection's first")
    finds("rc.psn-range@3", run(send(0xfffe), send(0xffff), send(0x1000)), "where 65536 came next")
    passes("rc.psn-range", run(PAIRED, send(7)))

def test_a_payload_is_not_measured_where_the_lengths_disagree():
    first = exchange([PAIRED, send(10, "FIRST")])
    short = first.edit(5, ip = {"total_length": first[4].ip.total_length - 4}, fix = False)
    finds_all([], verify("rc.star", short.snap(80)))
