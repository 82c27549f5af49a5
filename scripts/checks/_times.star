"""Compares times, all of which are None in a dump that has none."""

NO_TIMES = "the dump has no times"

def longer(a, b):
    """Whether the trace shows that one time exceeds another."""
    return a != None and b != None and a > b

def since(time):
    return None if time == None else now() - time

def if_timed(rule, handler):
    """Returns the handler, or in a dump with no times one that counts the event as unknown."""
    return handler if capture().timed else lambda _: rule.unknown(NO_TIMES)
