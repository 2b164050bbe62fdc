#!/bin/sh
# Runs flippoint's comparison beside ALTK-Evolve's scorer. See docs/measurements.md.
# Needs Go, Python (see python.sh), and what effects.py names. With JUDGE_ENDPOINT and
# JUDGE_MODEL it also measures that model as a judge, on JUDGE_PAIRS pairs.
set -eu
if [ $# -ne 1 ] || [ ! -d "$1/agentdojo-repeats" ]; then
	echo "usage: eval/run.sh DATA_DIR, a folder with agentdojo-repeats, evouna and tau-bench-airline" >&2
	exit 2
fi
data=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

go build -o bin/eval-compare ./eval/compare
eval/python.sh eval/agentdojo.py "$data"
python3 -B eval/failure.py agentdojo "$data"
eval/python.sh eval/effects.py
eval/python.sh eval/evouna.py "$data" --endpoint "${JUDGE_ENDPOINT:-}" --model "${JUDGE_MODEL:-}" --pairs "${JUDGE_PAIRS:-200}"
FLIPPOINT_DATA=$data go test ./internal/engine/judge -run TauBench -count 1 -v
