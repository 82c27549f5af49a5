"""Prints how many IPv4 and IPv6 frames of a RoCEv2 capture have a valid ICRC."""

import sys
import zlib

from scapy.contrib.roce import BTH
from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.utils import rdpcap

ipv4 = ipv6 = 0
for frame in rdpcap(sys.argv[1]):
    stored = frame.original[-4:]
    if IP in frame:
        frame[BTH].icrc = None
        ipv4 += bytes(frame)[-4:] == stored
    else:
        # scapy computes no ICRC over IPv6, so mask the variant fields by name.
        ip = frame[IPv6]
        ip.tc, ip.fl, ip.hlim = 0xFF, 0xFFFFF, 0xFF
        ip[UDP].chksum = 0xFFFF
        ip[BTH].fecn, ip[BTH].becn, ip[BTH].resv6 = 1, 1, 0x3F
        ipv6 += zlib.crc32(b"\xff" * 8 + bytes(ip)[:-4]).to_bytes(4, "little") == stored
print(ipv4, ipv6)
