"""Triggers on a packet with a wrong CRC. One that the capture cut off does not count."""

load("_common.star", "recording_params")

WRONG = {
    "icrc": "icrc && !icrc.ok",
    "vcrc": "vcrc && !vcrc.ok",
    "lpcrc": "link.lpcrc != link.lpcrc_computed",
}

crcs = param("crcs", WRONG.keys(), "Which of icrc, vcrc and lpcrc to watch, parted by commas")

if not crcs or not all([crc in WRONG for crc in crcs]):
    fail("crcs=%s: choose from %s" % (",".join(crcs), ", ".join(WRONG)))

recording_params()
trigger(any_of(*[WRONG[crc] for crc in crcs]))
