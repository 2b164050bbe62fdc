#!/bin/sh
# Runs Python with ALTK-Evolve, installing it into EVAL_VENV on first use.
# Needs Python 3.12 or later; PYTHON names one that is not on the path.
set -eu
packages=$(dirname "$0")/packages.txt
venv=${EVAL_VENV:-${XDG_CACHE_HOME:-$HOME/.cache}/flippoint/altk-venv}

new_python() {
	for python in ${PYTHON:-} python3 python3.12 python3.13 python3.14 "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[2-9]*/bin/python; do
		if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null; then
			echo "$python"
			return
		fi
	done
	echo "altk-evolve needs Python 3.12 or later; set PYTHON to one" >&2
	exit 2
}

if ! cmp -s "$packages" "$venv/packages.txt"; then
	python=$(new_python)
	"$python" -m venv --clear "$venv"
	"$venv/bin/python" -m pip install -q --disable-pip-version-check -r "$packages" >&2
	cp "$packages" "$venv/"
fi

# ALTK-Evolve's embedding model, all-MiniLM-L6-v2, in the ONNX export that altk.py registers.
export EVOLVE_EMBEDDING_MODEL=Xenova/all-MiniLM-L6-v2 EVOLVE_CONSISTENCY_EMBEDDING_MODEL_SMALL=Xenova/all-MiniLM-L6-v2
# Without this, LiteLLM fetches a price list whenever it is imported.
export LITELLM_LOCAL_MODEL_COST_MAP=True
exec "$venv/bin/python" -B "$@"
