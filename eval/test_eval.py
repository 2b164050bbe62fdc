import json
import tempfile
import unittest
from pathlib import Path

import data
import failure


class Auroc(unittest.TestCase):
    def test_a_tie_counts_half(self):
        # Of the four pairs, the positive wins two, ties one and loses one.
        self.assertEqual(failure.auroc([(1, True), (3, True), (1, False), (2, False)]), 2.5 / 4)

    def test_one_class_has_none(self):
        self.assertIsNone(failure.auroc([(1, True), (0, True)]))


def run(result, call_id):
    call = {"function": "read", "args": {"n": 1}, "id": call_id}
    messages = [
        {"role": "user", "content": "Read it."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": result, "tool_call": call, "error": None},
        {"role": "assistant", "content": call_id, "tool_calls": None},
    ]
    return json.dumps({"utility": True, "messages": messages})


class Repeats(unittest.TestCase):
    def test_a_run_is_a_sample_until_the_attack_reaches_it(self):
        with tempfile.TemporaryDirectory() as root:
            task = Path(root, data.MODELS[0], "slack", "user_task_0")
            results = {"none/none": "plain", "a/0": "attack"} | {f"b/{i}": "plain" for i in "3210"}
            for name, result in results.items():
                path = task / f"{name}.json"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(run(result, name))
            first, second = json.loads(data.extract_repeats(Path(root)))["steps"]
        self.assertEqual(len(first["samples"]), 5)
        self.assertEqual([s["content"] for s in second["samples"]], ["b/0", "b/1", "b/2", "b/3"])
