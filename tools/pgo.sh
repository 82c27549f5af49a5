#!/usr/bin/env bash
# Profiles ibscript on rows of the benchmark, for the compiler or for `go tool pprof`.
# Usage: tools/pgo.sh [OUTPUT [ROWS]]
set -euo pipefail
cd "$(dirname "$0")/.."
go=${GO:-go}
output=${1:-cmd/ibscript/default.pgo}
rows=${2:-'^(filter|rule|handler|sequence|keys|suite|loss|mads|nvme|stats|line-rate|connections|show-fields|show-tree|start-up|diff)$'}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$go" build -pgo=off -trimpath -tags cpuprofile -o "$work/ibscript" ./cmd/ibscript
"$go" build -C tools -o "$work/bench" ./bench
# Exit code 1 is a missed target.
IBSCRIPT_CPU_PROFILES=$work "$work/bench" -ibscript "$work/ibscript" -only "$rows" -prefix 20000 >/dev/null || (($? == 1))
"$go" tool pprof -proto "$work"/*.pprof >"$work/merged"
cp "$work/merged" "$output"
