"""NFS and its transport, RPC-over-RDMA. The io rules judge its credits, XIDs, chunks and statuses."""

let(
    is_rpc = "rpcrdma.is_call || rpcrdma.is_reply",
    chunk_length = "choose(rpcrdma.is_call, sum(rpcrdma.reads.call_length), sum(rpcrdma.reply_chunk.length))",
    is_nfs_call = "io.protocol == NFS && io.kind == COMMAND",
)

well_formed = rule(
    "nfs.message",
    "An RPC-over-RDMA message is well formed, and so is the RPC message in it or in its chunk",
    spec = "RFC 8166; RFC 5531",
    why = "The receiver drops it, answers with an error or ends the connection, so the application's call hangs or fails.",
    causes = [
        "The sender got a length or a count wrong, or left a buffer out of its work request.",
        "The server wrote another call's reply to the Reply chunk.",
        "decode_as names a connection that does not carry NFS.",
    ],
    next = "See how far decoding gets with show -V --level message, or --level io.",
)

well_formed.never(
    {
        "frame.malformed && !is_rpc": "in an RPC-over-RDMA message of {msg.length} bytes, {frame.problem}",
        "rpcrdma.type > ERROR": "the message with XID {rpcrdma.xid} has the unknown type {rpcrdma.type}",
        "rpc.type > REPLY": "the RPC message with XID {rpcrdma.xid} has type {rpc.type}, expected CALL or REPLY",
        "rpcrdma.type == NOMSG && chunk_length == 0": "the NOMSG with XID {rpcrdma.xid} has no chunk for its RPC message",
        "rpcrdma.reads.position & 3 > 0": "the call with XID {rpcrdma.xid} has a Read chunk at a position that is no multiple of 4",
        "rpcrdma.is_reply && rpcrdma.credits == 0": "the reply with XID {rpcrdma.xid} grants no credit",
    },
    # A client may try another version, to learn whether the server speaks it.
    when = "rpcrdma && msg.complete && !(rpcrdma.version != 1)",
    at = "msg.first_frame",
)

# Only an io event holds the chunks, and the call that says how to read a reply.
well_formed.never(
    {
        "request.rpc.xid != io.tag": "the call has XID {request.rpc.xid}, and its transport header has {rpcrdma.xid}",
        "response.rpc.xid != io.tag": "the reply has XID {response.rpc.xid}, and its transport header has {rpcrdma.xid}",
        "frame.malformed && !(response.rpcrdma.type == NOMSG && sum(response.rpcrdma.reply_chunk.length) == 0)": (
            "in the call with XID {rpcrdma.xid} or its reply, {frame.problem}"
        ),
    },
    when = "is_nfs_call",
    doubt = "io.doubt != NONE",
    at = "io.request_frame",
    related = ["io.response_frame"],
)

rule(
    "nfs.transport-error",
    "The server does not refuse a call's RPC-over-RDMA header",
    spec = "RFC 8166; Linux, xprtrdma/rpc_rdma.c: rpcrdma_decode_error",
    why = "The application's call fails with an I/O error, though the server may have carried it out.",
    causes = [
        "The client offered a Write chunk or a Reply chunk that is too small for the reply, or none.",
        "The call has more chunks or segments than the server takes.",
    ],
    next = "Read the call's chunks with show -V -Y 'rpcrdma.xid == XID'.",
).never(
    "response.rpcrdma.type == ERROR",
    when = "is_nfs_call && response.rpcrdma",
    msg = "the server refused the call with XID {rpcrdma.xid}: {response.rpcrdma.error}",
    at = "io.response_frame",
    related = ["io.request_frame"],
)

let(room = "choose(conn.direction == 0, rpcrdma_conn.server_receive_size, rpcrdma_conn.client_receive_size)")

agreed = rule(
    "nfs.agreed",
    "A message fits its receiver's buffer, and invalidates a key only if the client supports that",
    spec = "RFC 8797",
    why = "The receiver's adapter refuses the Send, and the connection ends.",
    causes = [
        "The sender ignores the private data of the other end's handshake.",
        "The sender left the RPC-over-RDMA header out of its sum, when it chose between inline data and a chunk.",
    ],
    next = "Read what each end stated with show -V -Y rpcrdma_cm.",
)

agreed.never(
    "msg.length > room",
    when = "rpcrdma && msg.complete && known(room)",
    msg = "the message with XID {rpcrdma.xid} has {msg.length:dec} bytes, and its receiver stated room for {room}",
    at = "msg.first_frame",
    once_per = ["conn.id", "conn.direction"],
)
agreed.never(
    "rpcrdma_conn.may_invalidate == 0",
    when = "rpcrdma && known(msg.invalidate) && known(rpcrdma_conn.may_invalidate)",
    msg = "the reply with XID {rpcrdma.xid} invalidates key {msg.invalidate}, and the client did not state that it supports that",
    at = "msg.first_frame",
    once_per = ["conn.id"],
)

let(
    reading = "nfs3_call && rpc_call.procedure == READ || nfs4_call.operation == READ",
    writing = "nfs3_call && rpc_call.procedure == WRITE || nfs4_call.operation == WRITE",
    # Chunks are not told apart, so a COMPOUND that moves data several times is left out.
    moves_once = "count(nfs4_op.count) <= 1 && !(nfs4_op.opcode == READLINK)",
    asked = "choose(nfs3_call, nfs3_call.count, nfs4_call.count)",
    done = "choose(nfs3_call, nfs3_reply.count, nfs4_reply.count)",
    inline = "has(nfs3_reply.data) || has(nfs4_result.data)",
    offered = "request.rpcrdma.read_length",
    returned = "response.rpcrdma.write_length",
)

rule(
    "nfs.count",
    "The count of a READ or a WRITE agrees with its data, and the reply's count is no more than the call's",
    spec = "RFC 1813; RFC 8267",
    context = "{io.name} at offset {io.offset} (XID {rpcrdma.xid})",
    why = "One end takes stale memory for a part of the file, or takes data for stored that was never sent.",
    causes = [
        "The server returned a Write chunk with the lengths that were offered, and not those that it wrote.",
        "A segment was left out of the chunk.",
    ],
    next = "Compare the counts with the chunks: show -V --level io -Y 'rpcrdma.xid == XID'.",
).never(
    {
        "done > asked": "the reply counts {done} bytes, and the call asks for {asked}",
        "nfs3_call.data_length != asked": "the call counts {asked} bytes, and its data has {nfs3_call.data_length:dec}",
        "nfs3_reply.data_length != done": "the reply counts {done} bytes, and its data has {nfs3_reply.data_length:dec}",
        # A chunk may hold the padding too.
        "writing && offered > 0 && offered - asked not in {0..3}": "the call counts {asked} bytes, and its Read chunk has {offered:dec}",
        "reading && !inline && returned - done not in {0..3}": "the reply counts {done} bytes, and its Write chunk has {returned:dec}",
    },
    when = "is_nfs_call && (reading || writing) && moves_once && !frame.malformed",
    doubt = "io.doubt != NONE",
    at = "choose(io.no_response, io.request_frame, io.response_frame)",
    related = ["io.request_frame"],
)
