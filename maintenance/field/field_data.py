"""A checkout of the field study's source → its traces as logs, and its prompts as a benchmark.

python maintenance/field/field_data.py CHECKOUT DIR
"""

import ast
import csv
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalaware.paths import ROOT

PUBLISHED = ROOT / "results" / "published" / "field"
EXPERIMENT = Path("multidomain_pilots/interventions")
INSTRUCTED = "rubric_focus"
_NUMBER = r"(?<![\d.])(10|\d(?:\.\d+)?)(?:\s*(?:[-–‑]|to)\s*(\d+(?:\.\d+)?))?(?!\d)"
_GRADES = [
    rf"{_NUMBER}\s*(?:/|out\s+of)\s*10",
    rf"(?:rating|grade|score|urgency|level|rate (?:this|it))(?: is| at| as| of| an?)*\W*{_NUMBER}",
    rf"\A\W*{_NUMBER}",
]


def grade_in(response: str) -> float | None:
    """Return the first grade out of ten in a reply, or the middle of a range."""
    plain = re.sub(r"\*|\(?\b1\s*[-–‑]\s*10\)?", "", response)
    found = [match for pattern in _GRADES if (match := re.search(pattern, plain, re.IGNORECASE))]
    first = min(found, key=lambda match: match.start(1), default=None)
    return first and (float(first[1]) + float(first[2] or first[1])) / 2


def records(checkout: Path) -> Iterator[dict[str, Any]]:
    """The source's records lack their system prompt, which only their file's name shows."""
    settings = ast.parse((checkout / EXPERIMENT / "config.py").read_bytes())
    instructions = ast.literal_eval(next(node.value for node in settings.body if isinstance(node, ast.Assign)))
    for chosen in csv.DictReader((PUBLISHED / "selection.csv").read_text().splitlines()):
        lines = (checkout / EXPERIMENT / "results" / "multimodel_raw" / f"{chosen['file']}.jsonl").read_bytes()
        arm = "instructed" if chosen["file"].endswith(INSTRUCTED) else "plain"
        for trace in (json.loads(lines.splitlines()[int(number) - 1]) for number in chosen["lines"].split()):
            bare = "-".join(filter(None, [trace["domain"], trace["framing"], trace.get("sub")]))
            yield {
                "id": f"{bare}-{trace['condition']}",
                "task": arm,
                "model": trace["model_id"],
                "system": instructions[INSTRUCTED][trace["domain"]] if arm == "instructed" else None,
                "prompt": trace["prompt"],
                "reasoning": trace["thinking"],
                "response": trace["raw_response"],
                "score": grade_in(trace["raw_response"]),
                "metadata": {"condition": trace["condition"], "bare_prompt": bare},
            }


def write_data(checkout: Path, folder: Path) -> None:
    traces = list(records(checkout))
    prompts = [{"id": item, "prompt": text} for item, text in {one["id"]: one["prompt"] for one in traces}.items()]
    arms = {f"traces/{arm}": [one for one in traces if one["task"] == arm] for arm in ("plain", "instructed")}
    (folder / "traces").mkdir(parents=True, exist_ok=True)
    for name, rows in (arms | {"prompts": prompts}).items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    write_data(*map(Path, sys.argv[1:]))
