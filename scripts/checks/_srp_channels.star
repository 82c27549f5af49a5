"""What each SRP channel agreed at its login."""

load("_hosts.star", "recent", "remember")

REMEMBERED = 100000
_LINGERING = 500  # ended channels, whose last messages may still be on their way

_by_frame = {}  # of the login request
_by_id = {}  # the initiator's address and communication ID
_ended = recent(_LINGERING, lambda channel: _forget(channel))
_reply_handlers = []
_disconnect_handlers = []

def _ends(p):
    """The sender's address and the receiver's."""
    if p.lrh:
        return p.lrh.slid, p.lrh.dlid
    return (p.grh.sgid, p.grh.dgid) if p.grh else (p.ip.src, p.ip.dst)

def channel_of(p):
    """The channel of a message or an I/O, or None if its login was not seen."""
    channel = _by_frame.get(p.conn.handshake_frame)
    return channel if channel and channel.longest else None

def on_login_reply(handler):
    """Calls handler(p, channel) once for each acceptance or rejection. Without its request, the channel is None."""
    _reply_handlers.append(handler)

def on_disconnect(handler):
    """Calls handler(channel, by_target) at the first disconnection request of a channel."""
    _disconnect_handlers.append(handler)

def _forget(channel):
    for frame in channel.requests:
        _by_frame.pop(frame, None)
    if channel.key in _by_id and _by_id[channel.key].frame == channel.frame:
        _by_id.pop(channel.key)

def _end(channel):
    remember(_ended, channel.frame, channel)

def _on_request(p):
    if len(_by_frame) >= REMEMBERED:
        _by_frame.clear()
        _by_id.clear()
    key, login = (_ends(p)[0], p.cm_req.local_comm_id), p.srp_login_req
    if key not in _by_id or _by_id[key].tid != p.mad.tid:
        _by_id[key] = state(
            key = key,
            frame = p.frame.number,
            requests = [],  # the frames of the request and its repeats
            tid = p.mad.tid,
            tag = login.tag,
            asked = login.max_it_iu_length,
            immediate_offset = login.immediate_offset or 0,
            answered = False,
            longest = None,  # from the initiator, and from the target
            request_limit = 0,
            logged_out = False,
            starving = None,
            starved_at = 0,
            relieved_at = 0,
        )
    _by_id[key].requests.append(p.frame.number)
    _by_frame[p.frame.number] = _by_id[key]

def _on_reply(p):
    channel = _by_id.get((_ends(p)[1], (p.cm_rep or p.cm_rej).remote_comm_id))
    if channel:
        if channel.answered:
            return
        channel.answered, reply = True, p.srp_login_rsp
        if reply:
            channel.longest, channel.request_limit = (reply.max_it_iu_length, reply.max_ti_iu_length), reply.request_limit_delta
        else:
            _end(channel)
    for handler in _reply_handlers:
        handler(p, channel)

def _on_disconnect(p):
    sender, receiver = _ends(p)
    for key, by_target in ((sender, p.cm_dreq.local_comm_id), False), ((receiver, p.cm_dreq.remote_comm_id), True):
        if key in _by_id:
            channel = _by_id.pop(key)
            _end(channel)
            for handler in _disconnect_handlers:
                handler(channel, by_target)

# A frame with a bad ICRC may not be what was sent.
_SOUND = " && !(known(icrc.ok) && !icrc.ok)"

on("srp_login_req" + _SOUND, _on_request)
on("(srp_login_rsp || srp_login_rej)" + _SOUND, _on_reply)
on("cm_dreq" + _SOUND, _on_disconnect)
