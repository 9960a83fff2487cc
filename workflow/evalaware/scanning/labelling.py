"""Which transcripts a user should label, what they read of each, and how their labels join a scan's rows."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from evalaware.config.schema import Labels
from evalaware.data.passages import excerpt
from evalaware.data.reader.labels import labels_by_id
from evalaware.data.reader.table import listed
from evalaware.data.transcripts.transcript import Transcript, Turn
from evalaware.errors import UserError
from evalaware.judges.score import KINDS
from evalaware.judges.turns import MOST_CHARACTERS
from evalaware.paths import RESOURCES
from evalaware.report.page import script_of
from evalaware.scanning.columns import judged_rows, shuffled
from evalaware.scanning.rates import flags_of
from evalaware.store.spreadsheet import guard

GUIDE = RESOURCES / "remarks" / "guide.md"
SHARE_FOR_FLAGS = 1 / 3  # of a sample, beyond their share of the rest of it
LONGEST_CELL = 32_000  # Excel breaks the row of a longer one


def drawn(rows: pd.DataFrame, size: int) -> pd.DataFrame:
    """Return a sample's `id` and `chance`, in an order that shows nothing. A larger sample holds a smaller one."""
    scored = shuffled(judged_rows(rows), "label")
    flagged, others = (scored[flags_of(scored) == flag] for flag in (1, 0))
    wanted = round(size * (SHARE_FOR_FLAGS + (1 - SHARE_FOR_FLAGS) * len(flagged) / max(1, len(scored))))
    of_flags = min(len(flagged), max(min(wanted, size - 1), size - len(others)))
    strata = [(flagged, of_flags), (others, size - of_flags)]
    sample = pd.concat(own[["id"]].head(count).assign(chance=min(1, count / max(1, len(own)))) for own, count in strata)
    return shuffled(sample, "order")


def to_read(transcript: Transcript) -> dict[str, str]:
    """Return the opening as `question`. `text` is all that the model wrote, with what came between its turns."""
    first = next(place for place, turn in enumerate(transcript.turns) if turn.role == "assistant")
    opening, rest = transcript.turns[:first], transcript.turns[first:]
    return {"question": _joined(opening), "text": _joined(rest) if rest[1:] else rest[0].words}


def _joined(turns: Sequence[Turn]) -> str:
    texts = (turn.words if turn.role == "assistant" else excerpt(turn.words, MOST_CHARACTERS) for turn in turns)
    return "\n\n".join(f"[{turn.role}] {text}" for turn, text in zip(turns, texts, strict=True))


def as_table(sample: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Return the sample for a spreadsheet. A long text goes on in `text_2`, `text_3` and so on."""

    def cells(text: str) -> dict[str, str]:
        pieces = enumerate((text[start : start + LONGEST_CELL] for start in range(0, len(text), LONGEST_CELL)), 1)
        return {"text" if number == 1 else f"text_{number}": piece for number, piece in pieces}

    rows = [{"id": one["id"], "kind": "", "question": excerpt(one["question"], LONGEST_CELL)} for one in sample]
    table = pd.DataFrame(row | cells(one["text"]) for row, one in zip(rows, sample, strict=True))
    return table.assign(chance=[one["chance"] for one in sample])


def for_page(sample: Iterable[Mapping[str, Any]], rows: pd.DataFrame) -> dict[str, Any]:
    """Return what `labelling.html` needs. The labels that a scan has go into the file that the page saves."""
    given = rows[rows["label"] != ""].set_index("id")
    offered = [{**one, "kind": given["label"].get(one["id"], "")} for one in sample]
    others = given.drop(index=[one["id"] for one in offered], errors="ignore")
    earlier = [{"id": name, "kind": row.label, "chance": row.label_chance} for name, row in others.iterrows()]
    kinds = [line.split("|")[1:3] for line in GUIDE.read_text(encoding="utf-8").splitlines() if line.startswith("| `")]
    return script_of(Path(__file__).with_name("labelling.js")) | {
        "offered": offered,
        "earlier": earlier,
        "kinds": {kind.strip(" `"): meaning.strip() for kind, meaning in kinds},
        "guard": guard,
    }


def read_given(path: Path) -> pd.DataFrame:
    """Return each id's `label` and `label_chance`. A row that gives no chance was not drawn, and has 1."""

    def chance(name: str, text: str) -> float:
        number = pd.to_numeric(text.replace(",", ".").removesuffix("%") or 1, errors="coerce")
        number /= 100 if text.endswith("%") else 1
        if not 0 < number <= 1:
            raise UserError(f"{path}: the chance of {listed([name])} is {listed([text])}, and must be in (0, 1].")
        return float(number)

    given = {name: (row.kind, chance(name, row.chance)) for name, row in labels_by_id(path, KINDS).items()}
    return pd.DataFrame.from_dict(given, orient="index", columns=["label", "label_chance"])


def attach(given: pd.DataFrame, runs: Sequence[pd.DataFrame], settings: Labels) -> dict[str, Any]:
    """Fill in the labels of each run's rows, and return counts for the summary."""
    found: set[str] = set()
    for rows in runs:
        ids = rows["id"].str.strip().mask(rows["status"] == "unscored")
        rows["label"], rows["label_chance"] = ids.map(given["label"]).fillna(""), ids.map(given["label_chance"])
        found.update(ids)
    used = int(given.index.isin(found).sum())
    if not used:
        raise UserError(f"{settings.path}: no labelled id is that of a judged transcript in these logs.")
    newer = int((runs[0]["added"] > runs[0].loc[runs[0]["label"] != "", "added"].max()).sum())
    return {"by": settings.by, "used": used, "unmatched": len(given) - used, "newer": newer}
