"""Bytes that a simulation left unknown."""

unknown = rule(
    "dump.unknown-bytes",
    "No byte of a simulation's frame is x or z",
    severity = "warning",
    why = "In hardware such a byte has some value, and no rule can tell whether that is right.",
    causes = [
        "A register is not reset, or a memory is read before it is written.",
        "The monitor keeps byte lanes that tkeep turns off.",
    ],
    next = "Find the bytes with show -V -x, and follow them back in the waveform.",
).judges("capture.simulated")

# These follow from the other bytes.
CHECKSUMS = ("icrc.value", "vcrc.value", "udp.checksum")

def on_unknown(p):
    named = p.get("frame.unknown_fields")
    fields = [name for name in named.split(", ") if name not in CHECKSUMS] if named else []
    unknown.caveat("unknown bytes")
    if fields:
        unknown.report("the headers have x or z in " + ", ".join(fields), subject = ", ".join(fields))
        unknown.inconclusive("the headers of a frame have unknown bytes")
    else:
        message = "the frame has x or z in {frame.unknown_bytes} of its bytes, in its data or its checksums"
        unknown.report(message, severity = "info", subject = "data")

on("has(frame.unknown_bytes)", on_unknown)
