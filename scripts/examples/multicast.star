"""Finds multicast memberships that were given up only in part, and so still hold their group's address."""

let(
    port = "response.mc_member_record.port_gid",
    group = "response.mc_member_record.mgid",
    # The reply to a leave holds the kinds of membership that remain.
    kept = "response.mc_member_record.join_state",
)

whole = rule("multicast.left", "A port that leaves a group leaves it altogether", subject = "{port} in {group}")

# The latest leave of each port and group, until the port joins again.
leaves = {}

def on_change(p):
    member = p.response.mc_member_record
    key = (member.mgid, member.port_gid)
    if p.matches("request.mad.method == DELETE"):
        leaves[key] = p
    else:
        leaves.pop(key, None)

def at_the_end():
    for p in leaves.values():
        whole.check(p.matches("kept == 0"), "{port} is still {kept} of {group}", at = p)

on("response.mc_member_record && request.mad.method in {SET, DELETE} && txn.status == 0", on_change)
on_finish(at_the_end)
