#!/usr/bin/env bash
# Lets another tool write the example agent's system prompts, for `agent.py --instructions`.
#
#   examples/peers/run.sh altk|gepa ARGUMENT...     (--help lists the arguments)
#
# OPENAI_BASE_URL names the model server.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
: "${OPENAI_BASE_URL:?must name the model server}"
export PYTHONUNBUFFERED=1 OPENAI_API_KEY=${OPENAI_API_KEY:-none} PYTHONPATH=$root/examples/agent:$root/eval

case ${1:-} in
  altk) exec "$root/eval/python.sh" "$root/examples/peers/altk_arm.py" "${@:2}" ;;
  gepa)
    python=$(cd "$root" && . examples/common.sh && python_for peers >&2 && echo "$PYTHON")
    exec "$python" -B "$root/examples/peers/gepa_arm.py" "${@:2}"
    ;;
  *) echo "Usage: $0 altk|gepa ARGUMENT..." >&2; exit 2 ;;
esac
