"""Tests of the module with no simulator. They need ibscript on PATH."""

import contextlib
import io
import logging
import tempfile
import unittest
from pathlib import Path

from ibscript import Checker, CheckError, CheckFailed

SEND = bytes.fromhex("0400ffff 00000011 80000100 deadbeef")
ACK = bytes.fromhex("1100ffff 00000012 00000100 1f000001")
STRAY_MIDDLE = bytes.fromhex("0100ffff 00000011 00000101") + bytes(256)
LOUD = """
r = rule("a.loud", "", severity = "info")

def loud(p):
    print("p" * 200000)
    for _ in range(900):
        r.check(False, "loud")

on("bth", loud)
"""

logging.disable()


class CheckerTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.printed = self.enterContext(contextlib.redirect_stderr(io.StringIO()))

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_text(text)
        path.chmod(0o755)
        return path

    def exchange(self, checker: Checker) -> None:
        checker.feed("tx", SEND, 10)
        checker.feed("rx", ACK, 20.5)

    def test_passes_and_keeps_the_dump(self) -> None:
        dump = self.folder / "run.hex"
        with Checker(dump=dump) as checker:
            self.exchange(checker)
        self.assertEqual(dump.read_text(), f"10.000 tx {SEND.hex()}\n20.500 rx {ACK.hex()}\n")
        assert checker.report
        self.assertEqual(checker.report["traces"][0]["frames"], 2)

    def test_fails_at_the_frame_and_again_if_that_is_caught(self) -> None:
        with self.assertRaises(CheckFailed), Checker() as checker:
            self.exchange(checker)
            try:
                checker.feed("tx", STRAY_MIDDLE, 1234)
            except CheckFailed as failure:
                self.assertIn("error rc.opcode-sequence: frame 3 at 1234 ns: ", str(failure))
            else:
                self.fail("the frame was let through")

    def test_fails_late_if_told(self) -> None:
        with self.assertRaisesRegex(CheckFailed, "frame 3 at 30 ns"), Checker(fail_early=False) as checker:
            self.exchange(checker)
            checker.feed("tx", STRAY_MIDDLE, 30)
            reached = True
        self.assertTrue(reached)

    def test_waived_findings_do_not_fail(self) -> None:
        with Checker("--waive", "rc.*=known") as checker:
            self.exchange(checker)
            checker.feed("tx", STRAY_MIDDLE, 30)
        self.assertIn("rc.opcode-sequence", [f.rule for f in checker.findings])

    def test_fails_for_what_only_the_end_shows(self) -> None:
        script = self.write("end.star", 'r = rule("a.end", "")\non_finish(lambda: r.report("left open"))')
        for flags, text in [(["-s", str(script)], "left open"), (["--require", "cm.reject"], "cm.reject")]:
            with self.assertRaisesRegex(CheckFailed, text), Checker(*flags) as checker:
                self.exchange(checker)

    def test_no_verdict_is_no_pass(self) -> None:
        with (
            self.assertRaisesRegex(CheckError, "cannot run .*absent"),
            Checker(program=self.folder / "absent"),
        ):
            pass
        with self.assertRaisesRegex(CheckError, "no-such-flag"), Checker("--no-such-flag"):
            pass
        with self.assertRaisesRegex(CheckError, "no frame"), Checker():
            pass
        with self.assertRaisesRegex(CheckError, "inconclusive"), Checker("--start", "bth") as checker:
            checker.feed("tx", "xx" * 16)
        with self.assertRaisesRegex(CheckError, "only inside"):
            Checker().feed("tx", SEND)

    def test_a_program_that_dies_or_hangs(self) -> None:
        for ending, timeout, text in [
            ("kill -9 $$", 60, "code -9"),
            ("exit 0", 60, "code 0 and no verdict"),
            ("echo hello", 60, "no line of --jsonl"),
            ("exec sleep 60", 0.1, "said nothing"),
        ]:
            program = self.write("fake", f"#!/bin/sh\necho '{{\"waiting\":0}}'\nread line\n{ending}\n")
            with (
                self.assertRaisesRegex(CheckError, text),
                Checker(program=program, timeout=timeout) as checker,
            ):
                self.exchange(checker)

    def test_more_than_the_pipes_hold(self) -> None:
        script = self.write("loud.star", LOUD)
        with Checker("-s", script, "--start", "bth") as checker:
            for _ in range(2):
                checker.feed("tx", SEND + bytes(200000))
        self.assertEqual(len(checker.findings), 1800)


if __name__ == "__main__":
    unittest.main()
