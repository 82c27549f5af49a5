load("_testing.star", "fired")

def test_unknown_data_may_pass():
    result = verify("dump.star", open_trace("testdata/unknown-data.hex"))
    assert.eq(fired(result), ["dump.unknown-bytes@1"])
    assert.eq(result.verdict, "pass")

def test_an_unknown_header_cannot_pass():
    result = verify("dump.star", open_trace("testdata/unknown-psn.hex"))
    assert.contains(result.findings[0].message, "bth.psn")
    assert.eq(result.verdict, "inconclusive")
