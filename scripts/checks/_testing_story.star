"""Assertions on what the checks make of several frames."""

load("_testing.star", "fired")

def judged(file, frames, lossless = False, **params):
    return verify(file, frames, params = params, capture = {"lossless": lossless})

def finds(expected, result, says):
    """Asserts that there is one finding, given as "rule@frame", in these words."""
    assert.eq(fired(result), [expected])
    assert.contains(result.findings[0].message, says)

def passes(id, result):
    """Asserts that a rule judged something, and that nothing was found."""
    assert.eq(fired(result), [])
    assert.gt(result.rules[id].exercised, 0, id + " judged nothing")

def cannot_tell(id, result):
    """Asserts that a rule counted something as unknown, and that nothing was found."""
    assert.eq(fired(result), [])
    assert.gt(result.rules[id].unknown, 0, id + " had no doubt")
