#!/usr/bin/env bash
# Runs every fuzz target of the module in turn, as `go test -fuzz` takes only one.
# Usage: tools/fuzz.sh TIME_PER_TARGET
set -euo pipefail
cd "$(dirname "$0")/.."
go=${GO:-go}
fuzztime=${1:?usage: tools/fuzz.sh TIME_PER_TARGET}

found=0
for package in $("$go" list ./...); do
	listing=$("$go" test -list '^Fuzz' "$package")
	for target in $(grep '^Fuzz' <<<"$listing"); do
		echo "== $package $target"
		# Left alone, shrinking each new input would take most of the time.
		"$go" test -run '^$' -fuzz "^$target\$" -fuzztime "$fuzztime" -fuzzminimizetime 10x "$package"
		found=$((found + 1))
	done
done
if ((found == 0)); then
	echo "no fuzz target found" >&2
	exit 1
fi
