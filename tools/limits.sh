#!/usr/bin/env bash
# Runs the tests in every *limits_test.go, each in a process of its own under a hard cap on memory
# and time, and prints what each took. Needs Linux, with prlimit, timeout and GNU time.
# Usage: [LIMIT_MB=N] [LIMIT_SECONDS=N] tools/limits.sh [PATTERN_OF_TESTS]
set -euo pipefail
cd "$(dirname "$0")/.."
go=${GO:-go}
megabytes=${LIMIT_MB:-2048}
seconds=${LIMIT_SECONDS:-60}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Also the tests that are too dear for `make test`.
export DEAR_LIMITS=1
# Go does not see the cap, and would run into it with garbage.
export GOMEMLIMIT=$((megabytes * 7 / 8))MiB

ran=0 failed=0
for folder in $(find . -name '*limits_test.go' -printf '%h\n' | sort -u); do
	tests=$(grep -hoP '^func \KTest\w+' "$folder"/*limits_test.go | grep -E "${1:-.}") || continue
	"$go" test -c -o "$work/test" "$folder"
	for test in $tests; do
		ran=$((ran + 1)) outcome=ok
		# The cap is on data, since Go reserves far more address space than it uses.
		(cd "$folder" && command time -q -o "$work/took" -f '%e s %M KB' timeout -s KILL --foreground "$seconds" \
			prlimit --data=$((megabytes << 20)) --core=0 "$work/test" -test.v -test.run "^$test\$") >"$work/log" 2>&1 &&
			grep -q "^--- PASS: $test " "$work/log" || outcome=FAIL
		printf '%-4s %20s  %s %s\n' "$outcome" "$(<"$work/took")" "$folder" "$test"
		if [[ $outcome == FAIL ]]; then
			failed=$((failed + 1))
			grep -m 20 -vE '^ *(=== |--- PASS)' "$work/log" || true
		fi
	done
done
echo "$failed of $ran tests failed, with $megabytes MB and $seconds s for each"
((ran > 0 && failed == 0))
