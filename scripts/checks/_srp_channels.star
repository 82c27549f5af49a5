"""What each SRP channel agreed at its login."""

# By the frame of the login request, or of a repeat of it.
_channels = table(max_keys = 100000)

def _forget(_, channel):
    for frame in channel.requests:
        _channels.pop(frame, None)

# The last messages of a channel that has ended may still be on their way.
_ended = table(max_keys = 500, on_drop = _forget)

def channel_of(p):
    """The channel of a CM message, an information unit or an I/O, or None if its login was not seen."""
    return _channels.get(p.cm.first_frame if p.cm else p.conn.handshake_frame)

def _on_request(p):
    login = p.srp_login_req
    channel = channel_of(p) or state(
        frame = p.frame.number,
        requests = [],
        tag = login.tag,
        asked = login.max_it_iu_length,
        immediate_offset = login.immediate_offset or 0,
        longest = None,  # from the initiator, and from the target
        request_limit = 0,
        ended = False,
        starving = None,
        starved_at = 0,
        relieved_at = 0,
    )
    channel.requests.append(p.frame.number)
    _channels[p.frame.number] = channel

def _on_end(p):
    channel = channel_of(p)
    if channel:
        _ended[channel.frame] = channel

def _on_acceptance(p):
    channel, reply = channel_of(p), p.srp_login_rsp
    if channel:
        channel.longest = (reply.max_it_iu_length, reply.max_ti_iu_length)
        channel.request_limit = reply.request_limit_delta

on("srp_login_req && cm && !mad_damage", _on_request)
on("known(srp_login_rsp.max_ti_iu_length) && cm && !mad_damage", _on_acceptance)
on("(cm_dreq || cm_rej) && cm", _on_end)
