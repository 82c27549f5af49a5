"""cocotb tests of the example's design. The name of each begins with its due outcome."""

from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, Event
from cocotb.types import LogicArray

from ibscript import Checker

UNMET = ("--require", "cm.reject")


async def post(dut: Any, checker: Checker, cycles: int = 10) -> None:
    Clock(dut.clk, 4, "ns").start()
    cocotb.start_soon(checker.watch("tx", dut, "m_axis", dut.clk, reset=dut.rst))
    dut.rst.value = dut.post.value = dut.m_axis_tready.value = 1
    dut.length.value = 32
    dut.s_axis_tvalid.value = 0
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    await ClockCycles(dut.clk, cycles)


@cocotb.test()
async def passes_with_unknown_bytes_in_the_other_order(dut: Any) -> None:
    with Checker(dump="unknown.hex") as checker:
        await post(dut, checker)
        checker.feed("rx", "1100ffff0000001200fffffd1f000001")
        cocotb.start_soon(checker.watch("rx", dut, "s_axis", dut.clk, byte_order="msb"))
        for last, bits in enumerate([f"{0x2400FFFF00000013:064b}", f"{1:032b}" + "0000XXXX" * 4]):
            dut.s_axis_tdata.value = LogicArray(bits)
            dut.s_axis_tvalid.value, dut.s_axis_tlast.value = 1, last
            await ClockCycles(dut.clk, 1)
        dut.s_axis_tvalid.value = 0
        await ClockCycles(dut.clk, 1)
    with open("unknown.hex") as dump:
        assert dump.read().endswith(" rx 2400ffff0000001300000001xxxxxxxx\n")


@cocotb.test()
async def fails_at_the_end(dut: Any) -> None:
    with Checker(*UNMET) as checker:
        await post(dut, checker)


@cocotb.test()
async def fails_in_spite_of_pass_test(dut: Any) -> None:
    with Checker(*UNMET) as checker:
        await post(dut, checker)
        cocotb.pass_test()


async def check_for_ever(dut: Any, *flags: str) -> None:
    with Checker(*flags) as checker:
        await post(dut, checker)
        await Event().wait()


@cocotb.test()
async def fails_in_a_task_that_is_cancelled(dut: Any) -> None:
    cocotb.start_soon(check_for_ever(dut, *UNMET))
    await ClockCycles(dut.clk, 20)


@cocotb.test()
async def passes_in_a_task_that_is_cancelled(dut: Any) -> None:
    cocotb.start_soon(check_for_ever(dut))
    await ClockCycles(dut.clk, 20)


@cocotb.test()
async def fails_inside_a_frame(dut: Any) -> None:
    with Checker() as checker:
        checker.feed("rx", "0400ffff0000001280000001")
        await post(dut, checker, cycles=3)


@cocotb.test(expect_fail=True)
async def fails_without_ibscript_though_failure_is_expected(dut: Any) -> None:
    with Checker(program="./absent") as checker:
        await post(dut, checker)
