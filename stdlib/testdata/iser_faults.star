"""Each rule, on a real iSER capture with its fault put in. iser_test.go runs this beside the captures."""

IO, CHECKED = open_trace("iser-io.pcap"), open_trace("iser-check-condition.pcap")

# Frames of IO: a read of one block, a write that needs an RDMA read, the response to a flush, and the initiator's ping.
READ, READ_DATA, READ_RESPONSE, NEXT_READ, NEXT_RESPONSE = 205, 207, 208, 211, 217
WRITE, WRITE_FETCH, WRITE_RESPONSE = 152, 162, 203
LOGIN_RESPONSE, FLUSH_RESPONSE, NOP_OUT, NOP_IN = 6, 288, 290, 292

# Offsets in a message.
PDU = 28
TAG, WORD, CMD_SN, TAIL, DATA = PDU + 16, PDU + 20, PDU + 24, PDU + 36, PDU + 48

def digits(t, frame, start, length):
    return hex(t.frame(frame).payload).removeprefix("0x")[2 * start:2 * (start + length)]

def patch(t, frame, start, new):
    """Overwrites a frame's payload with hex digits, or adds them to it."""
    return t.edit(frame, payload = unhex(digits(t, frame, 0, start) + new + digits(t, frame, start + len(new) // 2, 4096)))

def unanswered(t, response):
    """Turns a response into a vendor's event, which keeps the connection's numbers in step."""
    return patch(patch(patch(t, response, PDU, "32800000"), response, TAG, "ffffffff"), response, TAIL, "ff")

def loud(t, scripts = ["checks/io.star", "checks/iser.star"], **options):
    return sorted(["%s %s@%d" % (f.severity, f.rule, f.frame) for f in verify(scripts, t, **options).findings if f.severity != "info"])

def commands(t):
    return [(p.io.tag, p.io.opcode, p.io.offset, p.io.bytes) for p in t.select("io.kind == COMMAND")]

def test_the_captures_are_quiet():
    assert.eq(loud(IO, "checks", capture = {"exact": True}), [])
    assert.eq(loud(CHECKED, "checks", capture = {"exact": True}), [])

def test_another_port_and_a_late_start_are_recognised():
    moved = IO.edit(1, cm_req = {"service_id": 0x01060000 + 5555})
    assert.eq(commands(moved), commands(IO))
    assert.eq(loud(moved), [])
    assert.eq(commands(IO[WRITE - 1:]), commands(IO)[-6:])
    assert.eq(loud(IO[WRITE - 1:]), [])

def test_data_comes_in_three_ways():
    write = CHECKED.select("io && cdb.opcode == WRITE_10")[0]
    read = CHECKED.select("io && cdb.opcode == READ_10 && cdb.lba == 640")[0]
    assert.eq((write.io.bytes_out, len(write.io.data_out)), (32768, 32768))
    assert.true(write.io.data_out == read.io.data_in)

def test_the_read_of_a_write_may_skip_the_unsolicited_data():
    assert.eq(loud(IO.edit(WRITE_FETCH, reth = {"va": IO.frame(WRITE_FETCH).reth.va + 8192})), [])

def test_a_refused_login():
    refused = patch(IO, LOGIN_RESPONSE, TAIL, "0202")[:LOGIN_RESPONSE + 1]
    assert.eq(loud(refused), ["error iser.login@6"])
    assert.eq(loud(refused.edit(1, cm_req = {"service_id": 0x01060000 + 5555})), ["error iser.login@6"])

def test_a_command_that_hangs():
    assert.eq(loud(unanswered(IO, WRITE_RESPONSE).delay(READ, 40 * s, rest = True)), ["error io.unanswered@152"])

def test_a_ping_that_the_target_ignores():
    assert.eq(loud(unanswered(IO, NOP_IN).delay(NOP_IN + 2, 40 * s, rest = True)), ["error io.unanswered@290"])

def test_a_ping_that_the_initiator_ignores():
    pinged = patch(IO, NOP_OUT, TAG, "ffffffff")
    pinged = patch(pinged, NOP_IN, TAG, "ffffffff00000007")
    assert.eq(loud(pinged.delay(NOP_IN + 2, 40 * s, rest = True)), ["error iser.ping@293"])

def test_a_slow_command():
    assert.eq(loud(IO.delay(READ_DATA, 6 * s, rest = True)), ["warning io.stall@205"])

def test_a_tag_that_is_still_open():
    tag = digits(IO, READ, TAG, 4)
    reused = patch(patch(unanswered(IO, READ_RESPONSE), NEXT_READ, TAG, tag), NEXT_RESPONSE, TAG, tag)
    assert.contains(loud(reused), "error io.tag@211")

def test_a_response_to_nothing():
    assert.contains(loud(patch(IO, FLUSH_RESPONSE, TAG, "77000000")), "error io.tag@288")

def test_the_command_window():
    last = IO.select("iscsi && msg.first_frame == %d" % WRITE_RESPONSE)[0].iscsi.max_cmd_sn
    assert.eq(loud(patch(IO, READ, CMD_SN, hex(last, width = 8)[2:])), [])
    beyond = patch(IO, READ, CMD_SN, hex(last + 1, width = 8)[2:])
    assert.eq(loud(beyond), ["error io.credit@205"])
    assert.eq(loud(patch(beyond, READ, PDU, "41")), [], "an immediate command needs no room")
    assert.not_contains(loud(beyond.drop(WRITE_RESPONSE)), "error io.credit@204")

def test_a_session_of_several_connections_shares_its_window():
    keys = digits(IO, LOGIN_RESPONSE, 0, 4096)
    digit = keys.index(hex(b"MaxConnections=1").removeprefix("0x")) // 2 + len("MaxConnections=")
    assert.eq(loud(patch(patch(IO, LOGIN_RESPONSE, digit, "34"), READ, CMD_SN, "00010000")), [])

def test_a_command_that_reads_and_writes_has_its_read_length_in_a_segment():
    both = patch(patch(IO, READ, PDU + 1, "e1000002"), READ, WORD, "00000000")
    assert.eq(loud(patch(both, READ, DATA, "0005020000000200")), [])
    assert.eq(loud(patch(both, READ, DATA, "0005020000000100")), ["error io.rdma-bounds@207"])

def test_rdma_outside_the_buffer():
    va = IO.frame(READ_DATA).reth.va
    assert.eq(loud(IO.edit(READ_DATA, reth = {"va": va + 4})), ["error io.rdma-bounds@207"])
    assert.eq(loud(IO.edit(WRITE_FETCH, reth = {"r_key": 0x1234})), ["error io.rdma-bounds@162"])

def test_rdma_in_the_wrong_direction():
    write = patch(patch(IO, READ, 0, "18000000" + digits(IO, READ, 16, 12)), READ, PDU + 1, "a1")
    assert.eq(loud(write), ["error io.rdma-bounds@207"])

def test_rdma_after_the_response():
    psn = IO.frame(READ_DATA).bth.psn
    late = IO.swap(READ_DATA).edit(READ_DATA, bth = {"psn": psn}).edit(READ_RESPONSE, bth = {"psn": psn + 1})
    assert.contains(loud(late), "error io.rdma-bounds@208")

def test_data_that_did_not_all_move():
    longer = patch(IO, READ, WORD, "00000400")
    assert.eq(loud(longer), ["error io.residual@208"])
    assert.eq(loud(patch(patch(longer, READ_RESPONSE, PDU + 1, "82"), READ_RESPONSE, PDU + 44, "00000200")), [])
    assert.eq(loud(patch(IO, WRITE, WORD, "0000d000")), ["error io.residual@203"])

def test_the_wrong_key_is_invalidated():
    assert.eq(loud(IO.edit(READ_RESPONSE, ieth = {"r_key": 0x1234})), ["error io.invalidate@208"])

def test_a_medium_error_and_a_failed_target():
    assert.eq(loud(patch(CHECKED, 206, DATA + 4, "03")), ["warning io.device-error@206"])
    assert.eq(loud(patch(IO, FLUSH_RESPONSE, PDU + 2, "01")), ["warning io.device-error@288"])

def test_an_abort_ends_its_command():
    hung = unanswered(IO, READ_RESPONSE)
    abort = patch(patch(hung, NOP_OUT, PDU, "4281"), NOP_OUT, WORD, digits(IO, READ, TAG, 4))
    aborted = patch(abort, NOP_IN, PDU, "22").delay(NOP_IN + 2, 40 * s, rest = True)
    assert.eq(loud(aborted), ["warning io.abort@290", "warning io.stall@205"])  # the ping came after five idle seconds

def test_a_command_cut_off_by_the_disconnect():
    assert.eq(loud(unanswered(IO, FLUSH_RESPONSE)), ["warning io.cut-off@286"])

def test_a_reject_ends_its_request():
    reject = patch(patch(IO, NOP_IN, PDU, "3f80040000000030"), NOP_IN, TAG, "ffffffff")
    reject = patch(reject, NOP_IN, DATA, digits(IO, NOP_OUT, PDU, 48))
    assert.eq(loud(reject.delay(NOP_IN + 2, 40 * s, rest = True)), ["error iser.reject@292"])

def test_a_data_segment_that_is_missing():
    assert.eq(loud(patch(IO, NOP_OUT, PDU + 5, "000010")), ["error iser.pdu@290"])
