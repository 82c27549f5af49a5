"""Checks that Acme power supplies stay cool."""

decoder("acme_psu.dec")

param("limit", 85, "The highest temperature allowed")

rule("acme.heat", "A supply stays within its temperature").always(
    "acme_psu.celsius <= param.limit",
    msg = "supply {acme_psu.slot} is at {acme_psu.celsius}",
)
