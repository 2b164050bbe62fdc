"""Times ALTK-Evolve's accurate consistency method on runs, for the benchmark.

Each line of input is a trajectory. As in its own sync, they go one after another.
It prints the seconds that they took, without those of its imports and of loading its embedder.
"""

import json
import sys
import time
from contextlib import redirect_stdout

import altk
from altk_evolve.llm.guidelines.consistency_guidelines import generate_consistency_guidelines


def main() -> None:
    trajectories = [json.loads(line) for line in sys.stdin]
    with redirect_stdout(sys.stderr):  # LiteLLM prints advice
        altk.uncertainty(["one", "two"], recorded_is_call=False)
        start = time.monotonic()
        for trajectory in trajectories:
            generate_consistency_guidelines(trajectory)
    print(json.dumps({"name": altk.NAME, "seconds": time.monotonic() - start}))


if __name__ == "__main__":
    main()
