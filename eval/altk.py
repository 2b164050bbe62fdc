"""ALTK-Evolve from its PyPI package, with its default config. Run it through python.sh.

One thing differs. FastEmbed loads all-MiniLM-L6-v2 from Xenova's ONNX export,
not from Qdrant's.
"""

import json
import os
import sys
from importlib import metadata, resources
from typing import Any

import yaml
from altk_evolve.llm.guidelines import consistency_analyzer
from altk_evolve.llm.guidelines.consistency_analyzer.consistency_analysis import analyze_consistency
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

NAME = f"ALTK-Evolve {metadata.version('altk-evolve-core')}"
CONFIG = yaml.safe_load((resources.files(consistency_analyzer) / "agent_config.yaml").read_text())
HIGH: float = CONFIG["high_uncertainty_threshold"]

EMBEDDER = os.environ["EVOLVE_EMBEDDING_MODEL"]
TextEmbedding.add_custom_model(
    EMBEDDER, PoolingType.MEAN, normalization=True, sources=ModelSource(hf=EMBEDDER), dim=384
)

Sample = str | list[dict[str, Any]]
"""A reply's text, or an OpenAI tool_calls list."""


def uncertainty(samples: list[Sample], *, recorded_is_call: bool) -> float | None:
    """Score one step as the package does, or return None where it gives no score."""
    # Its sampler discards empty samples, and those of the other kind, before scoring.
    kept = [s for s in samples if s and isinstance(s, list) == recorded_is_call]
    step = {
        "name": "OpenAIAgent_tool_calls" if recorded_is_call else "OpenAIAgent_content",
        "sampling": {"num_samples": len(kept), "raw_samples": kept},
    }
    card, _ = analyze_consistency({"steps": [step]}, CONFIG)
    return float(card["steps"][0]["step_uncertainty"]) if card["steps"] else None


if __name__ == "__main__":
    # A step on each line, {"call": bool, "samples": [...]}, gives its score or null on a line.
    for line in map(json.loads, sys.stdin):
        print(json.dumps(uncertainty(line["samples"], recorded_is_call=line["call"])), flush=True)
