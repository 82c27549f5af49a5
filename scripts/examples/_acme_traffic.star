"""Four readings of a power supply, as the bytes that a made-up vendor sends."""

def reading(tid, data):
    header = {"mgmt_class": 0x09, "method": "GET_RESP", "attr_id": 0xff20, "tid": tid}
    return packet(lrh = {}, mad = header | {"data": unhex(data + "00" * 220)})

traffic = trace([
    reading(1, "11 29 0122 5053552d39303000"),
    reading(2, "11 3e 02bc 5053552d39303000"),
    reading(3, "11 58 0384 5053552d39303000"),
    reading(4, "12 60 0000 5053552d39303000"),
], gap = 1 * s)
