#!/usr/bin/env bash
# Runs the race detector over what is concurrent. It makes a test about ten times slower, so this picks
# the tests in which goroutines meet. A pattern that matches no test is an error.
set -euo pipefail
cd "$(dirname "$0")/.."
go=${GO:-go}

# The command's tests start the test binary as ibscript, and see a race only if it ends that process.
export GORACE='halt_on_error=1 atexit_sleep_ms=0'

# race PACKAGE PATTERN... runs the package's tests that match any of the patterns.
race() {
	local package=$1 tests
	shift
	tests=$(grep -hoP '^func \K(Test|Example)\w*' "$package"/*_test.go)
	for pattern; do
		grep -qE "${pattern%%/*}" <<<"$tests" || { echo "no test of $package matches $pattern" >&2; exit 1; }
	done
	"$go" test -race -vet=off -run "$(IFS='|' && echo "$*")" "$package"
}

