"""Judge the frames of a simulation with ibscript while it runs.

    with ibscript.Checker("--start", "bth") as checker:
        cocotb.start_soon(checker.watch("rx", dut, "s_axis", dut.clk))
        cocotb.start_soon(checker.watch("tx", dut, "m_axis", dut.clk))
        ...

Each frame goes to `ibscript verify --jsonl -` as a line of hex text, and the simulation waits
until it has been judged. So a test fails at the same simulation time in every run.
"""

from __future__ import annotations

import collections
import contextlib
import json
import logging
import os
import queue
import re
import subprocess
import sys
import threading
from collections.abc import Awaitable, Iterator
from dataclasses import dataclass
from types import TracebackType
from typing import IO, Any, Literal, Protocol, cast

__all__ = ["CheckError", "CheckFailed", "Checker", "Finding"]

Direction = Literal["tx", "rx"]

_log = logging.getLogger("cocotb.ibscript")


@dataclass(frozen=True)
class Finding:
    """What a rule found. Frames count from 1, and the time is the simulation's."""

    rule: str
    severity: str
    frame: int
    time_ns: int | None
    message: str

    def __str__(self) -> str:
        when = "" if self.time_ns is None else f" at {self.time_ns} ns"
        return f"{self.severity} {self.rule}: frame {self.frame}{when}: {self.message}"


class CheckFailed(AssertionError):
    """The design broke a rule."""

    def __init__(self, text: str, findings: list[Finding]) -> None:
        super().__init__(text)
        self.findings = findings


class CheckError(RuntimeError):
    """There is no verdict. It is no AssertionError, so a test that expects to fail does not pass."""


class Signal(Protocol):
    """What is needed of a cocotb handle."""

    @property
    def value(self) -> object: ...


class Clock(Protocol):
    @property
    def rising_edge(self) -> Awaitable[object]: ...


class Checker:
    """One run of `ibscript verify`, which lasts as long as the `with` block.

    flags: those of verify, such as "--start", "bth" or "-s", "acme.star".
    program: ibscript itself. The default is $IBSCRIPT, or else the one on PATH.
    dump: a file that gets the frames too, for `ibscript view`.
    fail_early: False lets the test run on, and fails it at the end of the block.
    timeout: the seconds that ibscript may stay silent before it is given up.
    """

    def __init__(
        self,
        *flags: str | os.PathLike[str],
        program: str | os.PathLike[str] | None = None,
        dump: str | os.PathLike[str] | None = None,
        fail_early: bool = True,
        timeout: float = 120,
    ) -> None:
        self.findings: list[Finding] = []
        self.report: dict[str, Any] | None = None  # as `verify --json` writes it, at the end
        program = program or os.environ.get("IBSCRIPT") or "ibscript"
        self._command = [os.fspath(word) for word in (program, "verify", "--jsonl", *flags, "-")]
        self._dump_path = dump
        self._fail_early = fail_early
        self._timeout = timeout
        self._run: _Run | None = None
        self._dump: IO[bytes] | None = None
        self._resources = contextlib.ExitStack()
        self._ports: list[_Port] = []
        self._failing: list[Finding] = []
        self._frames = 0
        self._timed = True
        self._error: Exception | None = None

    def __enter__(self) -> Checker:
        if self._run or self._frames:
            raise CheckError("a Checker serves one `with` block; make another")
        with contextlib.ExitStack() as resources:
            if self._dump_path is not None:
                self._dump = resources.enter_context(open(self._dump_path, "wb", buffering=0))
            run = _Run(self._command, self._timeout)
            resources.callback(run.close)
            self._catch_up(run)
            self._run, self._resources = run, resources.pop_all()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        run, self._run = self._run, None
        # cocotb also ends a test that passes by raising: to cancel its tasks, or in pass_test().
        failed = isinstance(error, (Exception, KeyboardInterrupt, SystemExit))
        with self._resources:
            if run is None or failed or (error and self._error):
                return
            if self._error:
                raise self._error
            self._conclude(run)

    def feed(self, direction: Direction, frame: bytes | str, time_ns: float | None = None) -> None:
        """Have a frame judged, and raise CheckFailed if that brings a finding that fails.

        The frame is bytes, or hex digits with xx for an unknown byte. Under cocotb the time is
        that of the simulation unless it is given.
        """
        if self._run is None:
            raise CheckError("frames can be fed only inside `with Checker() as checker:`")
        if self._error:
            raise self._error
        time_ns = _now() if time_ns is None else time_ns
        line = _line(direction, frame, time_ns)
        self._frames += 1
        self._timed = time_ns is not None
        with self._keeping_errors():
            if self._dump:
                self._dump.write(line)
            if self.report is None:  # or else a script has stopped the run
                self._run.send(line)
                self._catch_up(self._run)
            if self._fail_early and self._failing:
                raise CheckFailed("\n".join(map(str, self._failing)), self._failing)

    async def watch(
        self,
        direction: Direction,
        scope: object,
        prefix: str,
        clock: Clock,
        *,
        reset: Signal | None = None,
        reset_level: Literal[0, 1] = 1,
        byte_order: Literal["lsb", "msb"] = "lsb",
    ) -> None:
        """Feed the frames of the AXI-Stream port that has PREFIX_tdata. Start it as a cocotb task."""
        if self._run is None:
            raise CheckError("a port can be watched only inside `with Checker() as checker:`")
        port = _Port(scope, prefix, byte_order)
        self._ports.append(port)
        while True:
            await clock.rising_edge
            if self._run is None:
                return
            if reset is not None and _bits(reset) == str(reset_level):
                port.digits.clear()
                continue
            with self._keeping_errors():
                frame = port.sample()
            if frame:
                self.feed(direction, frame)

    @contextlib.contextmanager
    def _keeping_errors(self) -> Iterator[None]:
        """A test that catches an error still cannot pass: the end of the block raises it again."""
        try:
            yield
        except Exception as error:
            self._error = error
            raise

    def _catch_up(self, run: _Run) -> None:
        """Take what ibscript says, until it has judged all that was sent or has ended."""
        while (line := run.receive()) is not None:
            if line.get("waiting") == run.sent:
                return
            if "finding" in line:
                self._note(self._finding(line["finding"]), line.get("fails", False))
            if "withdrawn" in line:
                self.findings = [f for f in self.findings if f.rule != line["withdrawn"]]
                self._failing = [f for f in self._failing if f.rule != line["withdrawn"]]
            self.report = line.get("report", self.report)
        self._judge(run)

    def _finding(self, keys: dict[str, Any]) -> Finding:
        time_ns = keys["time_ns"] if self._timed else None
        return Finding(keys["rule"], keys["severity"], keys["frame"], time_ns, keys["message"])

    def _note(self, finding: Finding, fails: bool) -> None:
        self.findings.append(finding)
        if fails:
            self._failing.append(finding)
        _log.log(logging.ERROR if fails else logging.WARNING, "%s", finding)

    def _conclude(self, run: _Run) -> None:
        if self._frames == 0:
            raise CheckError("no frame was fed, so nothing was checked")
        if self.report is None:
            run.end_input()
            self._catch_up(run)
        for port in self._ports:
            if port.digits:
                raise CheckError(f"the check ends inside a frame on {port.prefix}; wait for its tlast")

    def _judge(self, run: _Run) -> None:
        """Raise unless both the exit code and the report say that the run passed."""
        code = run.wait()
        verdict = (code, self.report and self.report["verdict"])
        if verdict == (0, "pass"):
            self._failing = []
            return
        if self.report is None or verdict not in ((1, "fail"), (3, "inconclusive")):
            raise CheckError(f"ibscript ended with code {code} and no verdict\n{run.remarks()}".strip())
        trace = self.report["traces"][0]
        reasons = [self.report.get("reason"), trace.get("reason"), trace.get("problem")]
        why = "; ".join(dict.fromkeys(filter(None, reasons)))
        if code == 3:
            raise CheckError(f"the check is inconclusive: {why}")
        failed = [rule["id"] for rule in trace["rules"] if rule.get("failed")]
        findings = [self._finding(f) for f in trace.get("findings") or [] if f["rule"] in failed]
        text = "\n".join(map(str, findings)) or f"the check failed: {', '.join(failed) or why}"
        raise CheckFailed(text, findings)


def _now() -> float | None:
    """Return the simulation time, if cocotb is running one."""
    cocotb, utils = sys.modules.get("cocotb"), sys.modules.get("cocotb.utils")
    if utils is None or not getattr(cocotb, "is_simulation", False):
        return None
    return float(utils.get_sim_time("ns"))


def _line(direction: str, frame: bytes | str, time_ns: float | None) -> bytes:
    digits = frame if isinstance(frame, str) else memoryview(frame).hex()
    if direction not in ("tx", "rx"):
        raise ValueError(f"the direction is {direction!r}; give 'tx' or 'rx'")
    if not re.fullmatch(r"(?:[0-9a-fA-F]{2}|xx)+", digits):
        raise ValueError(f"the frame is {digits[:40]!r}; give bytes, or pairs of hex digits or xx")
    when = "" if time_ns is None else f"{time_ns:.3f} "
    return f"{when}{direction} {digits}\n".encode()


class _Run:
    """The process. Threads drain both its outputs, so that it never waits for us while we wait for it."""

    def __init__(self, command: list[str], timeout: float) -> None:
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
        except OSError as error:
            advice = "put ibscript on PATH, or its path in $IBSCRIPT"
            raise CheckError(f"cannot run {command[0]}: {error.strerror}; {advice}") from None
        self.sent = 0
        self._input = cast(IO[bytes], self._process.stdin)
        self._timeout = timeout
        self._lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._remarks: collections.deque[str] = collections.deque(maxlen=40)
        self._stderr_reader = threading.Thread(target=self._read_stderr, daemon=True)
        self._stderr_reader.start()
        threading.Thread(target=self._read_stdout, daemon=True).start()

    def _read_stdout(self) -> None:
        with cast(IO[bytes], self._process.stdout) as lines:
            for line in lines:
                self._lines.put(line)
        self._lines.put(None)

    def _read_stderr(self) -> None:
        # cocotb's log asks the simulator for the time, which only its own thread may do.
        with cast(IO[bytes], self._process.stderr) as lines:
            for line in lines:
                self._remarks.append(line.decode(errors="replace"))
                sys.stderr.write(self._remarks[-1])

    def send(self, line: bytes) -> None:
        self.sent += len(line)
        with contextlib.suppress(OSError):  # it has ended, as receive() will find
            self._input.write(line)
            self._input.flush()

    def end_input(self) -> None:
        with contextlib.suppress(OSError):
            self._input.close()

    def receive(self) -> dict[str, Any] | None:
        """Return the next line, or None at the end."""
        try:
            line = self._lines.get(timeout=self._timeout)
        except queue.Empty:
            raise CheckError(f"ibscript has said nothing for {self._timeout} s") from None
        if line is None:
            return None
        with contextlib.suppress(ValueError):
            keys = json.loads(line)
            if isinstance(keys, dict):
                return keys
        raise CheckError(f"ibscript wrote {line[:80]!r}, which is no line of --jsonl")

    def wait(self) -> int:
        try:
            return self._process.wait(self._timeout)
        except subprocess.TimeoutExpired:
            raise CheckError(f"ibscript has not ended after {self._timeout} s") from None

    def remarks(self) -> str:
        """Return the last lines of standard error."""
        self._stderr_reader.join(self._timeout)
        return "".join(self._remarks)

    def close(self) -> None:
        """Give ibscript a moment to write the reports that its flags ask for."""
        self.end_input()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(min(self._timeout, 10))
        self._process.kill()
        self._process.wait()


def _bits(signal: Signal) -> str:
    """Return a character for each bit, the most significant first."""
    return str(signal.value).upper().replace("L", "0").replace("H", "1")


class _Port:
    """Gathers the beats of an AXI-Stream port."""

    def __init__(self, scope: object, prefix: str, byte_order: str) -> None:
        if byte_order not in ("lsb", "msb"):
            raise ValueError(f"the byte order is {byte_order!r}; give 'lsb' or 'msb'")
        self.prefix = prefix
        self.digits: list[str] = []  # two for each byte of the frame under way
        self._step = -1 if byte_order == "lsb" else 1
        self._signals: dict[str, Signal] = {}
        for role in ("tdata", "tvalid", "tlast", "tready", "tkeep"):
            name = f"{prefix}_{role}" if prefix else role
            for spelling in (name, name[: -len(role)] + role.upper()):
                if role not in self._signals and hasattr(scope, spelling):
                    self._signals[role] = getattr(scope, spelling)
            if role not in self._signals and role not in ("tready", "tkeep"):
                raise CheckError(f"there is no signal {name} to watch")

    def _known(self, role: str) -> str:
        bits = _bits(self._signals[role])
        if bits.strip("01"):
            raise CheckError(f"{role} of {self.prefix} is {bits} at {_now()} ns, so the frame is unknown")
        return bits

    def sample(self) -> str | None:
        """Take a rising edge of the clock, and return a frame if that is its last beat."""
        valid = _bits(self._signals["tvalid"])
        # Until the first reset tvalid is unknown, and so that matters only inside a frame.
        if valid == "0" or (valid != "1" and not self.digits):
            return None
        if "tready" in self._signals and self._known("tready") == "0":
            return None
        self._known("tvalid")
        data = _bits(self._signals["tdata"])
        lanes = [data[at : at + 8] for at in range(0, len(data), 8)]
        kept = self._known("tkeep") if "tkeep" in self._signals else "1" * len(lanes)
        if len(data) != 8 * len(kept):
            raise CheckError(f"{self.prefix} has {len(data)} bits of data, for {len(kept)} bytes")
        for at in range(len(lanes))[:: self._step]:
            if kept[at] == "1":
                self.digits.append("xx" if lanes[at].strip("01") else f"{int(lanes[at], 2):02x}")
        if self._known("tlast") == "0":
            return None
        frame, self.digits = "".join(self.digits), []
        return frame
