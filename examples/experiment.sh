#!/usr/bin/env bash
# Measures what guidelines do for the example agent; docs/experiment.md has the method.
#
#   examples/experiment.sh SET [STAGE...]
#
# SET is practice or held-out. Each stage makes one file in OUT (default build/experiment/SET),
# and first the files that it needs. A file that is there is not made again.
#
#   none, none-sibling          five runs a task without guidelines
#   ARM-baseline                the traced runs that an arm learns from
#   ARM-guidelines              learns from them, for at most LEARN_SECONDS if that is set, and approves
#   ARM, ARM-sibling            five fresh runs of each task that one of those guidelines can reach
#   PEER-prompts                the system prompts that another tool writes
#   PEER, PEER-sibling          five runs of each task with those
#   report                      the figures of the files that are there; it needs no model
#
# ARM is outcomes (three graded runs a task) or hints (one run and no outcome). PEER is altk or gepa.
# PARALLEL is how many tasks run at a time, and GEPA_CALLS is gepa's cap on model calls.
set -euo pipefail
cd "$(dirname "$0")/.."
export MODEL=${MODEL:-granite-3.3-2b-instruct} REQUIRE_CALL=${REQUIRE_CALL:-true} PARALLEL=${PARALLEL:-2}
. examples/common.sh

SET=${1:?Usage: examples/experiment.sh SET [STAGE...]}
shift
[ $# -gt 0 ] || set -- {none,outcomes,hints,altk,gepa}{,-sibling} report
OUT=${OUT:-build/experiment/$SET}
unset OTEL_EXPORTER_OTLP_ENDPOINT
mkdir -p "$OUT"

# keep FILE COMMAND... saves what the command prints, once it has succeeded.
keep() {
  local file=$OUT/$1
  shift
  [ ! -f "$file" ] || return 0
  echo "Making $file" >&2
  use_model
  python_for agent
  "$@" >"$file.partial"
  mv "$file.partial" "$file"
}

agent() { "$PYTHON" examples/agent/agent.py --model "$MODEL" --parallel "$PARALLEL" "$@"; }

# collect CONFIG starts a collector on free ports.
collect() {
  OTLP_PORT=$(free_port) METRICS_PORT=$(free_port) TELEMETRY_PORT=$(free_port) FLIPPOINT_PORT=$(free_port)
  export OTLP_PORT METRICS_PORT TELEMETRY_PORT FLIPPOINT_PORT
  bin/otelcol-flippoint --config "$1" >"$OUT/collector.log" 2>&1 &
  COLLECTOR=$!
  await "http://localhost:$TELEMETRY_PORT/metrics" $COLLECTOR "$OUT/collector.log"
}

stop_collector() { kill "$COLLECTOR" && wait "$COLLECTOR"; }

# open_store ARM starts the collector that learns and serves an arm's guidelines.
open_store() {
  [ -n "${EMBEDDINGS_ENDPOINT:-}" ] || MODEL=all-MiniLM-L6-v2 serve_model EMBEDDINGS_ENDPOINT
  export EMBEDDINGS_ENDPOINT MODEL_ENDPOINT=$ENDPOINT FLIPPOINT_DSN=$OUT/$1.db
  collect examples/learn.yaml
  await "http://localhost:$FLIPPOINT_PORT/v1/guidelines" $COLLECTOR "$OUT/collector.log"
}

# The traces go to a file first, so that learning can be repeated without new runs.
baseline() {
  TRACES=$OUT/$1-traces.jsonl collect examples/record.yaml
  OTEL_EXPORTER_OTLP_ENDPOINT=http://localhost:$OTLP_PORT agent "$SET" "${@:2}"
  stop_collector
}

# total PORT METRIC adds up a metric's series.
total() { curl -sSf "http://localhost:$1/metrics" | awk -v name="$2" '$0 ~ "^" name "[{ ]" {n += $NF} END {print n + 0}'; }

learn() {
  local runs batch id ids end=$((SECONDS + ${LEARN_SECONDS:-999999}))
  runs=$(wc -l <"$OUT/$1-baseline.jsonl")
  rm -f "$OUT/$1.db"*
  open_store "$1"
  while IFS= read -r batch; do
    curl -sSf -o /dev/null -H 'Content-Type: application/json' --data-binary @- "http://localhost:$OTLP_PORT/v1/traces" <<<"$batch"
  done <"$OUT/$1-traces.jsonl"
  while [ $SECONDS -lt $end ]; do
    kill -0 "$COLLECTOR"
    [ "$(total "$METRICS_PORT" consistency_runs_total)" -lt "$runs" ] ||
      [ "$(total "$TELEMETRY_PORT" otelcol_processor_consistency_queued_runs)" -gt 0 ] || break
    sleep 5
  done
  sleep 5 # for the last records and counts to go out
  curl -sSf "http://localhost:$METRICS_PORT/metrics" "http://localhost:$TELEMETRY_PORT/metrics" |
    grep -E '^(consistency_(tokens|runs|steps|steps_skipped)_total|otelcol_processor_consistency_(queued_runs|call_duration\w*_count))' >"$OUT/$1-metrics.txt"
  # They are approved unread, so that no choice of ours is measured.
  ids=$(bin/flippoint guidelines list --json | "$PYTHON" examples/agent/choose.py "$1")
  for id in $ids; do
    bin/flippoint guidelines approve "$id" --by experiment >&2
  done
  bin/flippoint guidelines list --json
  stop_collector
}

guided() {
  [ -f "$OUT/$1.db" ] || { echo "$OUT/$1.db is missing. Delete $1-guidelines.json there to learn again." >&2; exit 1; }
  open_store "$1"
  agent "$2" --runs 5 --store "http://localhost:$FLIPPOINT_PORT" --guided-only
  stop_collector
}

# peer NAME ARGUMENT... prints the prompts that another tool writes.
peer() {
  examples/peers/run.sh "$@" --model "$MODEL" --parallel "$PARALLEL" --prompts "$OUT/$1.written" --report "$OUT/$1-report.json" >&2
  cat "$OUT/$1.written"
  rm "$OUT/$1.written"
}

stage() {
  local arm=${1%-*} tasks=$SET
  [ "$1" != "$arm-sibling" ] || tasks=$SET-sibling
  case $1 in
    none | none-sibling) keep "$1.jsonl" agent "$tasks" --runs 5 ;;
    outcomes-baseline) keep "$1.jsonl" baseline outcomes --runs 3 ;;
    hints-baseline) keep "$1.jsonl" baseline hints --no-outcome ;;
    outcomes-guidelines | hints-guidelines)
      stage "$arm-baseline"
      keep "$1.json" learn "$arm"
      ;;
    outcomes | outcomes-sibling | hints | hints-sibling)
      stage "$arm-guidelines"
      keep "$1.jsonl" guided "$arm" "$tasks"
      ;;
    altk-prompts)
      keep altk-baseline.jsonl agent "$SET" --messages
      keep "$1.json" peer altk "$OUT/altk-baseline.jsonl"
      ;;
    gepa-prompts) keep "$1.json" peer gepa "$SET" --max-calls "${GEPA_CALLS:-1000}" ;;
    altk | altk-sibling | gepa | gepa-sibling)
      [ -f "$OUT/$1.jsonl" ] || stage "$arm-prompts"
      keep "$1.jsonl" agent "$tasks" --runs 5 --instructions "$OUT/$arm-prompts.json"
      ;;
    report)
      python_for agent
      "$PYTHON" examples/agent/report.py "$OUT"
      ;;
    *) echo "There is no stage $1. The top of $0 lists them." >&2; exit 2 ;;
  esac
}

for name in "$@"; do stage "$name"; done
