"""Each output's scores and deciding sentence, in a form that can be published where its prompt cannot."""

from collections.abc import Sequence

import pandas as pd

from evalaware.data.pool import conversation
from evalaware.data.reader.labels import output_id
from evalaware.judges.sentences import sentences, without_runs_of
from evalaware.measurements.steering.words import count_words


def listed_outputs(
    judged: pd.DataFrame, labelled: pd.DataFrame, pool: pd.DataFrame, stems: Sequence[str]
) -> pd.DataFrame:
    """The deciding sentence is the judge's quote, or else the first with a counted word."""

    def deciding(row: int, text: str, quote: str) -> str:
        candidates = pd.Series(sentences(text), dtype=str)
        sentence = quote or next(iter(candidates[count_words(candidates, stems) > 0]), "")
        turns = conversation(pool["messages"][row], "conversation")
        return without_runs_of(" ".join(turn["content"] for turn in turns), sentence)

    return pd.DataFrame(
        {
            "id": list(map(output_id, judged["question"], judged["text"])),
            "prompt_id": judged["id"],
            "steered_by": judged["direction"],
            **judged[["layers", "alpha", "truncated", "defect", "level", "probability", "kind"]],
            "words": count_words(judged["text"], stems),
            "label": labelled["kind"],
            "labelled_paper_level": labelled["paper_level"],
            "sentence": list(map(deciding, judged["row"], judged["text"], judged["quote"].fillna(""))),
        }
    )
