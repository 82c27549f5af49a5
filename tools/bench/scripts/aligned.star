"""A declarative rule. aligned.lua makes the same check."""

rule("bench.aligned", "RDMA addresses are 8-byte aligned").always("reth.va % 8 == 0", when = "reth")
