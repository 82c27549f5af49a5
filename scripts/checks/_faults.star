"""A helper for rules that a packet can break in several ways."""

def forbid(judge, when, faults):
    """Judges each packet that matches `when`, and reports the first of the faults that it has.

    `faults` maps a condition to its message. Starlark runs only for a faulty packet.
    """

    def report(p):
        for fault, msg in faults.items():
            if p.matches(fault):
                judge.report(msg)
                return

    judge.always("true", when = when)
    on("(%s) && (%s)" % (when, " || ".join(["(%s)" % fault for fault in faults])), report)
