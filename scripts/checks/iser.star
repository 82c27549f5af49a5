"""iSER and its iSCSI PDUs. The io rules judge its commands, their data and the command window."""

param("iser_ping_timeout", 30 * s, "Longest wait for the answer to an iSER target's ping", unit = "ns")

rule(
    "iser.login",
    "The target accepts a login, or redirects it",
    spec = "RFC 7143, 11.13.5; RFC 7145, 9.4",
    why = "The initiator gets no session, and so no disks.",
    causes = [
        "The target's name is wrong, or its access list lacks the initiator's name.",
        "The two sides have different CHAP secrets.",
        "The target is out of resources, or is shutting down.",
    ],
    next = "Read the names that the initiator gave: show -V -Y 'iscsi.opcode == LOGIN_REQUEST'.",
).never(
    {
        "iscsi.login_status >= 0x200": "the target refused the login: {iscsi.login_status}",
        "iser.rejected": "the target rejected the iSER Hello",
    },
    when = "iscsi.opcode == LOGIN_RESPONSE || iser.opcode == HELLO_REPLY",
    at = "msg.first_frame",
)

let(
    needed = "iser_headers + choose(msg.length < iser_headers, 0, 4 * iscsi.ahs_words + iscsi.data_length)",
    reserved_opcode = "iscsi.opcode in {0x07..0x0f, 0x11..0x1b, 0x1f, 0x27..0x30, 0x33..0x3b}",
    is_command = "iscsi.opcode == SCSI_COMMAND",
)

rule(
    "iser.pdu",
    "A message has an opcode that iSER allows, and holds what it declares",
    spec = "RFC 7145, 7.3 and 9.2; RFC 7143, 11.2 and 11.3",
    why = "The receiver rejects it or ends the connection, or takes stale bytes for data.",
    causes = [
        "The sender's work request leaves out the data segment.",
        "The target sends the PDUs of iSCSI over TCP, where iSER uses RDMA.",
        "decode_as names a connection that does not carry iSER.",
    ],
    next = "Read the message with show -V --level message.",
).never(
    {
        "iser.opcode not in {CONTROL, HELLO, HELLO_REPLY}": "iSER opcode {iser.opcode} is reserved",
        "iser.opcode == CONTROL && msg.length < needed": "the message has {msg.length:dec} bytes, and its contents need {needed}",
        "reserved_opcode": "iSCSI opcode {iscsi.opcode} is reserved",
        "iscsi.opcode in {DATA_IN, R2T}": "the target sent {iscsi.opcode}, which iSER replaces by RDMA",
        "is_command && iscsi.read && !iscsi.write && iscsi.expected_length > 0 && !iser.read_valid": (
            "the command with tag {iscsi.tag} reads {iscsi.expected_length:dec} bytes, and offers no buffer"
        ),
        "is_command && iscsi.data_length > iscsi.write * iscsi.expected_length": (
            "the command with tag {iscsi.tag} has {iscsi.data_length:dec} bytes of immediate data," +
            " and writes {iscsi.write * iscsi.expected_length}"
        ),
    },
    when = "iser && msg.complete",
    at = "msg.first_frame",
)

rule(
    "iser.reject",
    "The target rejects no PDU, and does not drop the connection",
    severity = "warning",
    spec = "RFC 7143, 11.17 and 11.9",
    why = "A request is lost, and the initiator may have to log in again.",
    causes = [
        "The initiator sent a PDU that is wrong, or wrong at this time. That is an error.",
        "The target is out of resources, or is shutting down.",
    ],
    next = "Find the rejected PDU by its tag: show -V -Y 'iscsi.tag == TAG'.",
).never(
    {
        "iscsi.opcode == REJECT": "the target rejected the {iscsi.rejected_opcode} with tag {iscsi.rejected_tag}: {iscsi.reject_reason}",
        "iscsi.event in {DROPPING_CONNECTION, DROPPING_SESSION}": "the target announced {iscsi.event}",
    },
    when = "iscsi.from_target",
    at = "msg.first_frame",
    error_if = "iscsi.reject_reason in {PROTOCOL_ERROR, INVALID_FIELD}",
)

# A message comes at its ACK, so an answer may come before its ping.
let(answered_already = "known(iser_session.last_ping) && iser_session.last_ping == iscsi.transfer_tag")

# Any later message shows that the connection lives, even if the capture lacks the answer itself.
rule(
    "iser.ping",
    "A connection does not fall silent after the target's ping",
    spec = "RFC 7143, 11.19",
    why = "The target takes the initiator for dead, and ends the session.",
    causes = ["The initiator hangs, or the path to it is broken."],
    next = "Look for rc findings at the same time. Set the limit with -p iser_ping_timeout.",
).expect(
    after = "iscsi.opcode == NOP_IN && iscsi.transfer_tag != iscsi_no_tag && known(conn.src_qp) && !answered_already",
    then = "iser",
    per = ["conn.id"],
    within = "param.iser_ping_timeout",
    msg = "the target's ping had no answer within {param.iser_ping_timeout}",
)
