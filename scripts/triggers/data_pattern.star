"""Triggers on a payload that holds a pattern of bytes."""

load("_common.star", "recording_params")

pattern = param("pattern", "deadbeef", "The bytes in hex; ? stands for any nibble")
offset = param("offset", None, "Where in the payload they start; anywhere if not given", unit = "B")

digits = pattern.replace(" ", "").lower().removeprefix("0x")
if not digits or len(digits) % 2 or digits.strip("0123456789abcdef?"):
    fail("pattern=%s: write two hex digits for each byte, as in dead??ef" % pattern)

recording_params()
if offset == None:
    trigger('payload contains x"%s"' % digits)
else:
    trigger('payload[%s:%d] == x"%s"' % (offset, len(digits) // 2, digits))
