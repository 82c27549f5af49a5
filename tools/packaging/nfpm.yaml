# The .deb and the .rpm. tools/dist appends the architecture, the version and the files.
name: ibscript
section: net
priority: optional
maintainer: The ibscript authors
license: MIT
description: |-
  Verify InfiniBand and RoCE traffic from scripts
  ibscript reads a pcap, pcapng or ERF file or a live port, checks it with the
  shipped rules or yours, and gives a verdict with the frames to look at.
overrides:
  deb:
    depends: [libc6]
    recommends: [libusb-1.0-0]
  rpm:
    depends: [glibc]
    recommends: ["libusb-1.0.so.0()(64bit)"]
rpm:
  buildhost: localhost # the machine's name would make builds differ
