"""Gates a requester and a responder on how they recover from a request that the test dropped."""

param("limit", 5 * ms, "The longest time from the first sign of a loss to its recovery", unit = "ns")

# A lost request that draws no NAK ends in a timeout.
let(loss = "episode.kind in {LOST_BEFORE, LOST_AFTER, TIMEOUT}")

rule("recovery.tested", "The test loses a packet").cover("loss", msg = "no request was lost")
rule("recovery.nak", "The responder asks for the lost packet").always(
    "has(episode.nak_frame)",
    when = "loss",
    msg = "no NAK asked for PSN {episode.psn}",
)
rule("recovery.rewind", "The requester goes back to the PSN of the NAK").always(
    "episode.resend_psn == episode.nak_psn",
    when = "loss && has(episode.nak_frame)",
    msg = "the resend starts at PSN {episode.resend_psn}, expected {episode.nak_psn}",
    related = ["episode.nak_frame"],
)
rule("recovery.time", "Recovery is quick").never(
    {
        "!has(episode.recovery)": "PSN {episode.psn} was never recovered",
        "episode.recovery > param.limit": "PSN {episode.psn} took {episode.recovery} to recover, over {param.limit}",
    },
    when = "loss",
    related = ["episode.first_frame"],
)
