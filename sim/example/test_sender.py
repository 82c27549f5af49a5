"""A cocotb test of sender.v. Run it as `python test_sender.py`, or with `--bug` to see it fail."""

import sys
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

import ibscript  # noqa: E402


async def acknowledge(dut: Any, psn: int, msn: int) -> None:
    ack = bytes.fromhex(f"1100ffff 00000012 00{psn:06x} 1f{msn:06x}")
    for at in (0, 8):
        dut.s_axis_tdata.value = int.from_bytes(ack[at : at + 8], "little")
        dut.s_axis_tlast.value = at == 8
        dut.s_axis_tvalid.value = 1
        await FallingEdge(dut.clk)
    dut.s_axis_tvalid.value = 0


async def send(dut: Any, length: int) -> None:
    """Post a message, and take its packets with a stall in one cycle of three."""
    dut.length.value = length
    dut.post.value = 1
    await FallingEdge(dut.clk)
    dut.post.value = 0
    cycle = 0
    while dut.m_axis_tvalid.value:
        cycle += 1
        dut.m_axis_tready.value = cycle % 3 != 0
        await FallingEdge(dut.clk)


@cocotb.test()
async def sends_keep_the_protocol(dut: Any) -> None:
    Clock(dut.clk, 4, "ns").start()
    dut.rst.value = 1
    dut.post.value = dut.s_axis_tvalid.value = dut.m_axis_tready.value = 0
    await ClockCycles(dut.clk, 2, rising=False)
    dut.rst.value = 0

    with ibscript.Checker("--start", "bth", dump="sender.hex") as checker:
        cocotb.start_soon(checker.watch("rx", dut, "s_axis", dut.clk))
        cocotb.start_soon(checker.watch("tx", dut, "m_axis", dut.clk))
        psn = 0xFFFFFC
        for msn, length in enumerate([5, 700, 512, 0, 64], start=1):
            await send(dut, length)
            psn = (psn + max(1, (length + 255) // 256)) % 2**24
            await acknowledge(dut, psn, msn)


if __name__ == "__main__":
    runner = get_runner("icarus")
    parameters = {"BUG": int("--bug" in sys.argv)}
    runner.build(sources=[HERE / "sender.v"], hdl_toplevel="sender", parameters=parameters, always=True)
    tests, failures = get_results(runner.test(test_module="test_sender", hdl_toplevel="sender"))
    sys.exit(tests == 0 or failures > 0)
