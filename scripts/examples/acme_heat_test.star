decoder("acme_psu.dec")

def at(celsius):
    return packet(lrh = {}, acme_psu = {"state": "ON", "celsius": celsius})

def test_the_layout_reads_the_vendors_bytes():
    p = packet(lrh = {}, mad = {"mgmt_class": 0x09, "attr_id": 0xff20, "data": unhex("21 fb 0122 4100000000000000")})
    assert.eq((p.acme_psu.slot, p.acme_psu.celsius, p.acme_psu.watts, p.acme_psu.model), (2, -5, 290, "A"))

def test_the_limit_itself_passes():
    assert.eq(verify("acme_heat.star", at(85)).verdict, "pass")

def test_one_degree_more_fails():
    assert.eq(verify("acme_heat.star", at(86)).rules_fired, ["acme.heat"])
