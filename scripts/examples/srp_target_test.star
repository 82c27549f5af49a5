load("checks/_testing_srp.star", "command", "response", "session", "zeros")

# The session's login asks for 260 bytes, and a bare command has 48.
def judge(largest, extra = 0):
    return verify("srp_target.star", session(command(1, buffers = zeros(extra)), response(1)), params = {"largest": largest})

def test_the_limit_itself_passes():
    assert.eq(judge(260, extra = 212).verdict, "pass")

def test_a_greedy_login_fails():
    assert.eq(judge(259).rules_fired, ["target.login"])

def test_a_long_command_fails():
    assert.eq(judge(260, extra = 216).rules_fired, ["target.command"])
