#!/usr/bin/env bash
# Runs the benchmark with these flags. Its llama.cpp is LLAMA, or else the local granite if that is installed.
set -euo pipefail
cd "$(dirname "$0")/.."
export MODEL=granite-3.3-2b-instruct
. examples/common.sh

if [ -z "${LLAMA:-}" ] && [ -f "$CACHE/$MODEL.gguf" ]; then
  serve_model LLAMA
fi
go run ./bench --llama "${LLAMA:-}" "$@"
