load("_testing.star", "fired")
load("_testing_mad.star", "directed", "finds", "passes", "reply", "request")

X1, X4, X2 = 1, 2, 16
FDR, EDR, HDR = 1, 2, 4

def exchange(path, attr_id, modifier = 0, **attribute):
    mad = {"attr_mod": modifier}
    return [directed(path, "GET", attr_id, mad), directed(path, "GET_RESP", attr_id, mad, **attribute)]

def node(path, guid, kind = "CA", ports = 1, entered_by = 1):
    info = {"node_guid": guid, "node_type": kind, "num_ports": ports, "local_port_num": entered_by}
    return exchange(path, 0x11, node_info = info)

def running(width = X4, speed = EDR, widths = X1 | X4, speeds = FDR | EDR):
    """The PortInfo of a port that is up. With a speed of 0 it runs at SDR."""
    return {
        "port_state": "ACTIVE",
        "local_port_num": 1,
        "link_width_active": width,
        "link_width_supported": widths,
        "link_width_enabled": widths,
        "link_speed_active": 1,
        "link_speed_ext_active": speed,
        "link_speed_ext_supported": speeds,
        "link_speed_ext_enabled": speeds,
    }

SWITCH = node([1], 0x5, "SWITCH", ports = 36, entered_by = 36)

def host(port, near, far = None):
    """Discovers an adapter on a port of the switch, and reads both ends of its link."""
    path = [1, port]
    at_switch = exchange([1], 0x15, port, port_info = near)
    return at_switch + node(path, 0x100 + port) + exchange(path, 0x15, port_info = far or near)

def star(*links):
    """A switch with a host for each PortInfo."""
    return trace([SWITCH] + [host(port + 1, info) for port, info in enumerate(links)])

def test_a_link_below_what_both_ends_allow_is_one_warning():
    finds("fabric.slow-link@4", star(running(width = X1)), "runs at 1X EDR, and both ends allow 4X EDR")
    finds("fabric.slow-link@4", star(running(speed = FDR)), "(path 0,1) and port 1 of node 0x0000000000000101 (path 0,1,1) runs")

def test_the_slower_end_sets_what_a_link_allows():
    passes("fabric.slow-link", SWITCH + host(1, running(speed = FDR), running(speed = FDR, speeds = FDR)))

def test_a_link_below_the_rest_of_the_fabric_is_a_warning():
    old = running(X1, 0, widths = X1, speeds = 0)
    finds("fabric.slow-link@4", star(old, *[running()] * 4), "1X SDR, and 4 of the 5 links seen run at 4X EDR")

def test_a_fabric_of_two_generations_or_with_split_cables_holds():
    fast = running(speed = HDR, speeds = EDR | HDR)
    split = running(X2, HDR, widths = X1 | X2 | X4, speeds = EDR | HDR)
    passes("fabric.slow-link", star(*[fast] * 4 + [running()] * 2 + [split] * 2))
    passes("fabric.slow-link", star(fast, *[running()] * 4))

def test_one_end_shows_only_a_single_lane_to_be_wrong():
    finds("fabric.slow-link@2", exchange([1], 0x15, 3, port_info = running(width = X1)), "the port allows 4X")
    passes("fabric.slow-link", exchange([1], 0x15, 3, port_info = running(speed = FDR)))

def test_a_port_that_is_down_and_a_switchs_own_have_no_link():
    down = exchange([1], 0x15, 3, port_info = running(width = X1) | {"port_state": "DOWN"})
    own = exchange([1], 0x15, 0, port_info = running(width = X1))
    assert.eq(fired(verify("fabric.star", SWITCH + down + own)), [])

def test_a_link_keeps_its_subject_by_any_route():
    slow = running(width = X1)
    by_lid = [
        request(0x01, "GET", 0x11),
        reply(0x01, "GET_RESP", 0x11, node_info = {"node_guid": 0x5, "node_type": "SWITCH"}),
        request(0x01, "GET", 0x15, mad = {"attr_mod": 1}),
        reply(0x01, "GET_RESP", 0x15, mad = {"attr_mod": 1}, port_info = slow),
    ]
    for frames in (star(slow), by_lid, trace([star(slow), by_lid])):
        assert.eq([f.subject for f in verify("fabric.star", frames).findings], ["0x0000000000000005 port 1"])

def test_a_route_that_a_node_must_discard_is_a_warning():
    known = SWITCH + node([1, 2], 0x102)
    finds("fabric.dead-end@5", known + [directed([1, 37])], "hop 1 has 36 ports, and the path leaves it by port 37")
    finds("fabric.dead-end@5", known + [directed([1, 2, 1])], "hop 2 is no switch")
    finds("fabric.dead-end@5", known + [directed([1, 2], smp = {"dr_dlid": 4})], "hop 2 is no switch")
    passes("fabric.dead-end", known + [directed([1, 36]), directed([1, 2]), directed([1, 3, 99])])

def test_another_managers_path_leads_elsewhere():
    passes("fabric.dead-end", SWITCH + [directed([1, 37], mad = {"hop_pointer": 2})])

def record(attr_id, **attribute):
    return [request(0x03, "GET", attr_id), reply(0x03, "GET_RESP", attr_id, **attribute)]

def port_record(lid, number):
    return record(0x12, port_info_record = {"endport_lid": lid, "port_num": number, "port_info": running(X1)})

LINK = record(0x20, link_record = {"from_lid": 6, "from_port": 2, "to_lid": 7, "to_port": 1})

def test_the_sas_records_show_a_slow_link_once():
    sweep = port_record(6, 2) + port_record(7, 1) + LINK
    for sweeps in (1, 3):
        finds("fabric.slow-link@2", sweep * sweeps, "port 2 at LID 6 and port 1 at LID 7 runs at 1X EDR")

def test_the_same_records_are_read_again_once_a_lid_has_a_node():
    sweep = port_record(6, 2) + port_record(7, 1) + LINK
    switch_has_lid_6 = SWITCH + exchange([1], 0x15, 0, port_info = running() | {"lid": 6})
    result = verify("fabric.star", sweep + switch_has_lid_6 + sweep)
    assert.eq(len([f for f in result.findings if f.subject == "0x0000000000000005 port 2"]), 1)

def test_ports_beyond_the_limit_are_counted():
    result = verify("fabric.star", star(running(), running()), params = {"fabric_ports": 3})
    assert.eq(result.rules["fabric.slow-link"].unknown, 1)

def test_a_port_info_that_is_cut_off_is_not_judged():
    for length in (100, 130, 150, 155, 157):
        assert.eq(fired(verify("fabric.star", star(running(X1)).snap(length))), [])

def named(path, name):
    return exchange(path, 0x10, node_description = {"description": name})

def trap(number, **details):
    notice = {"trap_number": number, "issuer_lid": 6}
    headers = {"mad": {"tid": 0}, "notice": notice} | ({"trap": details} if details else {})
    return [request(0x01, "TRAP", 0x02, **headers), reply(0x01, "TRAP_REPRESS", 0x02, **headers)]

def leaf(name = "leaf-2"):
    """Sixteen frames that show a switch with LID 6, and a host on its port 3."""
    own = exchange([1], 0x15, 0, port_info = running() | {"lid": 6})
    return SWITCH + named([1], name) + own + host(3, running()) + named([1, 3], "gpu-7") + exchange([1], 0x15, 4, port_info = running())

def port_3(port_state):
    return exchange([1], 0x15, 3, port_info = running() | {"port_state": port_state})

def test_the_sweep_after_a_trap_names_the_port():
    where = "port 3 of leaf-2 (LID 6, path 0,1), which leads to port 1 of gpu-7, "
    finds("smp.trap@17", leaf() + trap(128) + port_3("DOWN"), where + "went down")
    result = verify(".", leaf() + trap(128) + port_3("DOWN") + trap(128) + port_3("INIT"))
    assert.eq([f.message.split(":")[0] for f in result.findings], [where + "went down", where + "came up"])

def test_a_port_that_changed_before_the_trap_is_not_blamed():
    finds("smp.trap@19", leaf() + port_3("DOWN") + trap(128), "a link of leaf-2 (LID 6, path 0,1) changed state: trap")

def test_other_findings_name_the_node():
    finds("smp.trap@17", leaf() + trap(129, port = 3), "from port 3 of leaf-2 (LID 6, path 0,1), which leads to port 1 of gpu-7")
    finds("fabric.dead-end@17", leaf() + [directed([1, 37])], "leaf-2 at hop 1 has 36 ports")
    for path, words in {(1, 3): "it went to gpu-7 (path 0,1,3)", (1, 4): "its route leaves by port 4 of leaf-2"}.items():
        lost = directed(list(path), attr_id = 0x12)
        finds("mad.unanswered@17", leaf() + [lost, packet(time = 60 * s, udp = {"dst_port": 9})], words)

def test_the_sas_node_records_give_names():
    node_record = {"lid": 6, "node_info": {"node_guid": 0x5}, "node_description": {"description": "leaf-2"}}
    finds("smp.trap@3", record(0x11, node_record = node_record) + trap(257), "from leaf-2 (LID 6)")

def test_a_name_stays_text():
    finds("smp.trap@17", leaf("{frame.number}") + trap(257), "from {frame.number} (LID 6")
    finds("mad.unanswered@17", leaf("{mad.tid}") + [directed([1]), packet(time = 60 * s, udp = {"dst_port": 9})], "to {mad.tid} (")
