"""Checks that an SRP initiator asks no more than an older target can give."""

param("largest", 2116, "The longest information unit that the target takes", unit = "B")

rule("target.login", "The login asks for information units that the target takes").always(
    "srp_login_req.max_it_iu_length <= param.largest",
    msg = "the login asks for {srp_login_req.max_it_iu_length} bytes, over {param.largest}",
)
rule("target.command", "Each command fits").always(
    "msg.length <= param.largest",
    when = "srp_cmd",
    msg = "{cdb.opcode} is sent as {msg.length} bytes, over {param.largest}",
)
