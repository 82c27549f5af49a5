"""The keep-alive of NVMe over Fabrics.

A controller is watched from the Connect of its admin queue until it is shut down or disconnected. It is alive while
Keep Alives complete. If it says that traffic counts, or has not said, any command on any of its queues will do.
A silence is judged when it ends, because only the next packet shows whether the capture missed some before it.
If the capture began after the Connect, a Keep Alive is held to the timeout of other Connects between the same hosts.
"""

load("_hosts.star", "hosts")
load("_times.star", "NO_TIMES")

grace = param("nvme_keep_alive_grace", 500 * ms, "Time allowed beyond an NVMe keep-alive timeout", unit = "ns")

keep_alive = rule(
    "nvme.keep-alive",
    "A Keep Alive completes within the timeout that Connect set, unless other commands count for it",
    spec = "Linux, nvme/target/core.c: nvmet_keep_alive_timer; nvme/host/core.c: nvme_keep_alive_work",
    why = "The target ends the controller, or the host resets it. All I/O stops until the host has connected again.",
    causes = [
        "The link or the path went dead.",
        "The host was too busy to send it, or the target to answer.",
    ],
    next = "Look for rc and link findings at that time, and for \"keep-alive timer expired\" in the target's log.",
)

# By the frame of the admin queue's handshake, which its DREQ also names.
controllers = table(max_keys = 10000, on_drop = lambda _, controller: finish(controller))

# The controller of each queue, by conn.id; and by what an I/O queue's Connect calls it.
by_queue = table(max_keys = 100000)
by_name = table(max_keys = 10000)

# By the two hosts: the longest timeout of their Connects, and their slowest Keep Alive on a queue whose Connect was missed.
usual_timeouts = table(max_keys = 10000)
slowest = table(max_keys = 10000)

# The latest times of a command on a queue of no known controller, and of a frame that the source dropped.
unseen = state(traffic = -1, drop = -1)

# Handlers that see much traffic, and sleep until there is a controller to watch.
sleepers = []

def name_of(p, id):
    return p.get("nvme_connect_data.subsystem"), p.get("nvme_connect_data.host"), id

def timeout_of(p):
    return (p.nvme_queue.keep_alive or 0) * ms

def on_admin_connect(p):
    for handler in sleepers:
        handler.resume()
    controller = state(
        ends = "%s to %s" % hosts(p),
        timeout = timeout_of(p),
        step = 0,
        traffic_counts = True,
        alive_at = p.io.end,
        alive_frame = p.io.last_frame,
        gap_at = -1,
        ended_at = None,
        lapse = None,
        reported = False,
    )
    usual_timeouts[hosts(p)] = max(usual_timeouts.get(hosts(p), 0), controller.timeout)
    replaced = controllers.get(p.conn.handshake_frame or -p.conn.id)
    if replaced:
        finish(replaced)
    controllers[p.conn.handshake_frame or -p.conn.id] = controller
    by_queue[p.conn.id] = controller
    by_name[name_of(p, p.get("nvme_cqe.result & 0xffff"))] = controller

def on_io_connect(p):
    controller = by_name.get(name_of(p, p.nvme_connect_data.controller_id))
    if controller:
        by_queue[p.conn.id] = controller
        alive(controller, p)

def on_identify(p):
    controller = by_queue.get(p.conn.id)
    if controller:
        controller.traffic_counts = p.matches("nvme_controller.attributes.TRAFFIC_KEEPS_ALIVE") != False
        controller.step = (p.nvme_controller.keep_alive_step or 0) * 100 * ms

def lapse_of(controller, until):
    """Describes the silence up to a time, or gives None if that is in order or cannot be judged."""
    silence, since = until - controller.alive_at, controller.alive_at
    if not controller.timeout or controller.reported:
        return None

    # A controller rounds the timeout up to its timer's step.
    step = controller.step or 1
    if silence <= (controller.timeout + step - 1) // step * step + grace:
        keep_alive.check(True)
        return None
    if max(controller.gap_at, unseen.drop) >= since or controller.traffic_counts and unseen.traffic >= since:
        keep_alive.unknown("the capture may lack what kept the controller alive")
        return None
    what = "no command" if controller.traffic_counts else "no Keep Alive"
    message = "%s from %s completed for %s, and the keep-alive timeout is %s"
    return struct(message = message % (what, controller.ends, duration(silence), duration(controller.timeout)), frame = controller.alive_frame)

def report(controller, lapse):
    if lapse:
        keep_alive.check(False, lapse.message, at = lapse.frame, subject = controller.ends)

def alive(controller, p):
    if controller.ended_at == None and p.io.end > controller.alive_at:
        report(controller, lapse_of(controller, p.io.end))
        controller.alive_at, controller.alive_frame = p.io.end, p.io.last_frame

def on_renewal(p):
    controller = by_queue.get(p.conn.id)
    if controller:
        alive(controller, p)
        controller.timeout = timeout_of(p)

def on_traffic(p):
    controller = by_queue.get(p.conn.id)
    if not controller:
        unseen.traffic = p.io.end
    elif controller.traffic_counts:
        alive(controller, p)

def on_gap(p):
    controller = by_queue.get(p.conn.id)
    if controller:
        controller.gap_at = now()

def on_drop(_):
    unseen.drop = now()

def end(controller):
    """The last silence is reported later, in case an unanswered Keep Alive explains it."""
    if controller and controller.ended_at == None:
        controller.ended_at = now()
        controller.lapse = lapse_of(controller, now())

def finish(controller):
    end(controller)
    if not controller.reported:
        report(controller, controller.lapse)

def on_late(p):
    controller = by_queue.get(p.conn.id)
    if p.matches("io.doubt != NONE"):
        keep_alive.unknown("the capture may lack the completion")
        return
    if controller:
        controller.reported = controller.reported or p.io.no_response
        controller.alive_at = max(controller.alive_at, p.io.start + p.io.waited)
    report_late(late_keep_alive(p), "the timeout is %s" % duration(timeout_of(p)))

def late_keep_alive(p):
    return struct(hosts = hosts(p), waited = p.io.waited, no_response = p.io.no_response, frame = p.io.request_frame)

def report_late(late, limit):
    outcome = "had no completion" if late.no_response else "completed only"
    ends = "%s to %s" % late.hosts
    message = "the Keep Alive from %s %s after %s, and %s" % (ends, outcome, duration(late.waited), limit)
    keep_alive.check(False, message, at = late.frame, subject = ends)

def on_slow(p):
    other = slowest.get(hosts(p))
    if not other or p.io.waited > other.waited:
        slowest[hosts(p)] = late_keep_alive(p)

def finish_all():
    for controller in controllers.values():
        finish(controller)
    for late in slowest.values():
        timeout = usual_timeouts.get(late.hosts)
        if not timeout:
            keep_alive.unknown("the capture lacks the Connect that set the timeout")
        elif late.waited > timeout + grace:
            report_late(late, "another Connect between them sets a timeout of %s" % duration(timeout))

let(
    completed = "io.protocol == NVME && nvme_cmd && nvme_cqe",
    succeeded = "completed && nvme_cqe.status == 0",
    is_keep_alive = "nvme_cmd.admin_opcode == KEEP_ALIVE",
    sets_timer = "nvme_cmd.admin_opcode == SET_FEATURES && nvme_features.feature == KEEP_ALIVE_TIMER",
    # The bits of CC that ask for a shutdown.
    shuts_down = "nvme_property.offset == CC && nvme_property.value & 0xc000 != 0",
)

def judge_keep_alive():
    if not capture().timed:
        on("is_keep_alive && io.protocol == NVME", lambda _: keep_alive.unknown(NO_TIMES))
        return
    on("is_keep_alive && nvme_queue.keep_alive > 0 && io.waited > nvme_queue.keep_alive * 1ms + param.nvme_keep_alive_grace", on_late)
    on("is_keep_alive && !known(nvme_queue.keep_alive) && io.waited > param.nvme_keep_alive_grace && io.doubt == NONE", on_slow)
    on("succeeded && nvme_connect.qid == 0 && io.doubt != FILTERED", on_admin_connect)
    on("succeeded && nvme_connect.qid != 0 && nvme_connect_data", on_io_connect)
    on("succeeded && nvme_controller", on_identify)

    # A host starts its Keep Alives only when Fabrics commands have brought the controller up.
    on("succeeded && (is_keep_alive || sets_timer || nvme_property)", on_renewal)
    on("completed && shuts_down", lambda p: end(by_queue.get(p.conn.id)))
    on("(cm_dreq || cm_drep) && cm", lambda p: end(controllers.get(p.cm.first_frame)))

    # One command of each queue in a tenth of a second is enough to show that it is busy.
    busy = changed("io.end / 100ms", key = "conn.id", when = "completed", first = True)
    sleepers.append(on(busy, on_traffic, paused = True))
    on("conn.protocol == NVME && rc.gap > 0", on_gap)
    sleepers.append(on("frame.lost > 0", on_drop, paused = True))
    on_finish(finish_all)
