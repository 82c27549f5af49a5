"""The Ethernet, IP and UDP headers of RoCE. A fault here is an error if the packet was dropped for it."""

load("_hosts.star", "hosts")
load("_receipts.star", "follow", "new_fault", "was_dropped")

fcs = rule(
    "roce.fcs",
    "A RoCE frame has the right FCS",
    severity = "warning",
    spec = "IEEE 802.3, 3.2.9",
    why = "The next port drops the frame. It is known only where the file declares an FCS, or flags the frame.",
    causes = [
        "A bad cable, connector or transceiver on the tapped link.",
        "A mirror changed the frame, or put a timestamp in place of its FCS.",
    ],
    next = "Read the CRC error counters (ethtool -S) at both ends of this link.",
).judges("eth && roce")

checksum = rule(
    "roce.checksum",
    "The IPv4 checksum is right, and so is a UDP checksum other than 0",
    severity = "warning",
    spec = "RFC 1122, 3.2.1.2 and 4.1.3.4",
    why = "Routers and receivers drop the packet. The ICRC masks both checksums, so it does not show the fault.",
    causes = [
        "The sender loses a carry, or sums the header before its length is filled in.",
        "The capture was taken before the adapter filled in the checksum.",
    ],
    next = "Compare the sums with show -e ip.checksum -e ip.checksum_computed, and read the receiver's IP errors.",
).judges("roce.version == 2")

ip_header = rule(
    "roce.ip-header",
    "A RoCEv2 packet has DF set, a TTL, its EtherType's IP version, a destination and a unicast source",
    severity = "warning",
    spec = "IBTA annex A17, CA17-7, CA17-24 and CA17-27; RFC 1122, 3.2.1.3 and 3.2.1.7",
    why = "A receiver that follows the specification drops the packet without a word.",
    causes = ["The sender's header template leaves the field at zero.", "The address vector was not filled in."],
    next = "Look at the header with show -V, and at the hop limit and source GID of the QP's address vector.",
).judges("roce.version == 2")

mac = rule(
    "roce.mac",
    "A RoCE frame comes from a unicast MAC address, and neither address is zero",
    severity = "warning",
    spec = "IEEE 802.3, 3.2.3; Linux etherdevice.h, is_valid_ether_addr",
    why = "No port has the address zero, and switches drop a frame whose source is a group.",
    causes = [
        "The address handle was made before the neighbour was resolved.",
        "The sender writes the address in the wrong byte order.",
        "A mirror put a timestamp in place of the address.",
    ],
    next = "Compare the addresses with ip neigh at the sender.",
).judges("eth && roce")

let(
    rocev2 = "roce.version == 2",
    tunnelled = "has(ip[1].version)",
    ether_type = "choose(vlan, vlan.type, eth.type)",
    summed_whole = "!trim && !mrc_nack",
    # Mirrors that rewrite addresses leave a wrong ICRC.
    unaltered = "roce && icrc.ok",
)

faults = table(max_keys = 10000, on_drop = lambda key, fault: report(key, fault))

def report(key, fault):
    judge, name, message, (src, dst) = key
    dropped = was_dropped(fault)
    if fault.answer:
        fate = "the receiver answers all the same"
    elif dropped:
        fate = "none is answered"
    else:
        fate = "the capture does not show whether the receiver took them"
    judge.report(
        message + "; such packets from %s to %s: %d, and %s" % (src, dst, fault.count, fate),
        at = fault.first,
        related = [fault.answer or fault.resend],
        severity = "error" if dropped or capture().exact else "warning",
        subject = "%s > %s, %s" % (src, dst, name),
        values = {"packets": fault.count, "dropped": dropped},
    )

def note(p, judge, name, message):
    key = (judge, name, message, hosts(p))
    if key not in faults:
        faults[key] = new_fault(p)
    follow(faults[key], p)

def on_bad_fcs(p):
    note(p, fcs, "FCS", "the frame's FCS is wrong")

def on_bad_ip_checksum(p):
    note(p, checksum, "IPv4", "the IPv4 checksum is {ip.checksum}, expected {ip.checksum_computed}")

def on_bad_udp_checksum(p):
    note(p, checksum, "UDP", "the UDP checksum is {udp.checksum}, expected 0 or {udp.checksum_computed}")

def on_df_clear(p):
    note(p, ip_header, "DF", "the IPv4 flag DF (don't fragment) is clear, expected it set")

def on_no_ttl(p):
    note(p, ip_header, "TTL", "the TTL or hop limit is 0, expected at least 1")

def on_other_version(p):
    note(p, ip_header, "version", "the IP version is {ip.version}, expected that of the EtherType {ether_type}")

def on_group_address(p):
    note(p, ip_header, "source", "the source address is the multicast {ip.src}, expected a unicast one")

def on_no_source(p):
    note(p, ip_header, "source", "the source address is the unspecified {ip.src}, expected the sender's")

def on_no_destination(p):
    note(p, ip_header, "destination", "the destination address is the unspecified {ip.dst}, expected the receiver's")

def on_zero_source_mac(p):
    note(p, mac, "source", "the source MAC address is {eth.src}, expected the sender's")

def on_zero_mac(p):
    note(p, mac, "destination", "the destination MAC address is {eth.dst}, expected the next hop's")

def on_group_mac(p):
    note(p, mac, "source", "the source MAC address is the multicast {eth.src}, expected a unicast one")

def finish():
    for key, fault in faults.items():
        report(key, fault)

on("eth && roce && link && frame.errors.CRC", on_bad_fcs)
on("rocev2 && ip.checksum_ok == 0", on_bad_ip_checksum)
on("rocev2 && udp.checksum != 0 && udp.checksum != udp.checksum_computed && summed_whole", on_bad_udp_checksum)
on("rocev2 && ip.dont_fragment == 0", on_df_clear)
on("rocev2 && ip.ttl == 0", on_no_ttl)
on("rocev2 && !tunnelled && ether_type == choose(ip.version == 4, 0x86dd, 0x0800)", on_other_version)
on("rocev2 && ip.src in {224.0.0.0/4, ff00::/8} && unaltered", on_group_address)
on("rocev2 && ip.src in {0.0.0.0, ::} && unaltered", on_no_source)
on("rocev2 && ip.dst in {0.0.0.0, ::} && unaltered", on_no_destination)

# On a loopback interface both addresses are zero.
on("roce && eth.dst == 00:00:00:00:00:00 && eth.src != 00:00:00:00:00:00", on_zero_mac)
on("eth.src == 00:00:00:00:00:00 && eth.dst != 00:00:00:00:00:00 && unaltered", on_zero_source_mac)
on("eth.src[0:1] & 1 == 1 && unaltered", on_group_mac)
on_finish(finish)
