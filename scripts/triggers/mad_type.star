"""Triggers on a management datagram of a given class, method and attribute."""

load("_common.star", "recording_params")

wanted = {
    "mad.mgmt_class": param("class", "", "The class, such as SUBN_ADM or 0x03; any if not given"),
    "mad.method": param("method", "", "The method, such as SET or TRAP; any if not given"),
    "mad.attr_id": param("attribute", "", "The attribute, such as 0x15; any if not given"),
}
failed = param("failed", False, "Only a MAD whose status is not 0")

tests = ["mad"] + ["%s == %s" % (field, value) for field, value in wanted.items() if value]
if failed:
    tests.append("mad.status != 0")

recording_params()
trigger(" && ".join(tests))
