"""What the ready setups share."""

def conditions(text):
    """Splits a parameter into conditions. Semicolons part them, because a set holds commas."""
    return [part.strip() for part in text.split(";") if part.strip()]

def conditions_param(name, default, doc):
    """Declares a parameter that holds one condition or more."""
    found = conditions(param(name, default, doc + ", parted by semicolons"))
    if not found:
        fail("%s holds no condition; write one or more, as in -p '%s=%s'" % (name, name, default))
    return found

def per_param():
    """Declares the key of a counter or a sequence."""
    return conditions(param("per", "", "Fields, parted by semicolons, for each value of which to keep apart")) or None

def recording_params(mode = "event"):
    """Declares the recording, with a parameter for each of its options."""
    options = {
        "buffer": param("buffer", None, "Bytes of frames to keep; 16MB if not given", unit = "B"),
        "truncate": param("truncate", None, "Payload bytes to keep of each packet; all if not given", unit = "B"),
    }
    if mode != "snapshot":
        meaning = "Percentage of the buffer up to and including the trigger frame"
        options["trigger_position"] = param("trigger_position", None, meaning)
        options["before"] = param("before", None, "Frames to keep before the trigger frame")
        options["after"] = param("after", None, "Frames to keep after the trigger frame")
    repeat = param("repeat", 1, "Recordings to make; 0 for no end")
    recording(mode = mode, repeat = repeat or True, **options)

    for condition in conditions(param("filter_in", "", "Store only packets that meet one of these conditions")):
        filter_in(condition)
    for condition in conditions(param("filter_out", "", "Store no packet that meets one of these conditions")):
        filter_out(condition)
