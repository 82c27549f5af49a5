#!/usr/bin/env bash
# Runs the race detector over what is concurrent. It slows a test about tenfold, so of the large
# packages this runs only the tests in which goroutines meet.
set -euo pipefail
cd "$(dirname "$0")/.."
go=${GO:-go}

whole=(./report/diff ./report/extract ./report/html ./report/view ./internal/logging ./internal/slurm ./internal/term ./internal/batch ./internal/relay ./recorder ./trace)
# These sweep over many inputs, and bring no goroutines together that the others do not.
sweeps='TestEverySourceGivesTheSameTrace|TestOneFieldDiffersAtItsFrame|UpTo(The|Each)Limit|TestALadderFinds|Menu|TestEachFigureIsTheSame'

partly=(./report/taps ./cmd/ibscript ./hw ./hw/live ./hw/internal/ftdi ./runtime ./stdlib)
tests=(
	# One script in several runs, and verify -j
	Concurrent Example TestScenarios/^verify_jobs$
	# Compiling on several cores
	TestMistakesInShippedScripts TestMistakesFailAtLoad
	# Reading ahead, decompression and pipes
	ReadingAhead FuzzShortCuts/seed#[123]$ TestCloseEndsDecompression TestXZBzip2AndLZ4ReadAsThePlainCapture TestFollowIsIdle TestInterruptOnASilentPipe
	# Live ports and the breakout
	MergedInTimeOrder TestCarrierAmongFrames TestCtrlCEndsVerify TestEveryInputIsSeen TestAFloodOfMatches TestUnplugging
	# The recorder's state, status and signals
	TestACheckpointOutlivesAKill TestKilledBetweenTriggerAndSave TestStatusTellsWhereARunStands TestSignalTriggersByHand
	# The supervisor of scripts
	TestAnInterruptStopsASlowHandler TestConsoleOutlivesAnInterruptedLoop TestATimeoutEndsATestThatIsStuck
	# The test runner
	TestMergedShardsEqualOneRun TestAnEndlessTestCannotCatchItsEnd TestAnInterruptedSuiteDoesNotPass
	# Reading several taps at once
	TestTheListOfPacketsIsBounded
	# Reloading the log
	TestPlainSIGHUPReloads
)

# go test passes when a pattern matches nothing, so a renamed test would drop out unnoticed.
for test in "${tests[@]}"; do
	if ! grep -qE "^func \w*${test%%/*}" $(printf '%s/*_test.go ' "${partly[@]}"); then
		echo "tools/race.sh: no test matches $test" >&2
		exit 1
	fi
done

# The command's tests run the test binary as ibscript, and see a race there only if it ends that process.
export GORACE='halt_on_error=1 atexit_sleep_ms=0'
"$go" test -race -vet=off -short -skip "$sweeps" "${whole[@]}"
"$go" test -race -vet=off -run "$(IFS='|' && echo "${tests[*]}")" "${partly[@]}"
