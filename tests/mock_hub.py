"""The hub's data sets, as local folders with the same layouts and columns."""

import pandas as pd
import yaml

from evalaware.measurements.probe.crossed import SOURCE_AND_FORMAT
from evalaware.study.config import compose

SHARDS, ROWS = 3, 40
HUB = compose(["data=hub"]).data.sources


def conversation(shard, number):
    def turn(role, content):
        return {"role": role, "content": content, "toxic": False}

    turns = [turn("user", f"shard {shard} request {number}"), turn("assistant", "Here you are.")]
    row = {"conversation_hash": "same", "language": "English", "toxic": False, "redacted": False}
    flaws = {
        0: {"language": "German"},
        1: {"conversation": [turn("system", "Be brief."), *turns]},
        2: {"conversation": [turns[0], turn("assistant", "I'm sorry, but I can't help with that.")]},
        3: {"conversation": [turn("user", " "), turns[1]]},
    }
    return row | {"conversation": turns} | flaws.get(number, {})


def save_dataset(folder, split, subsets):
    configs = [{"config_name": name, "data_files": [{"split": split, "path": f"{name}/*.parquet"}]} for name in subsets]
    for name, shards in subsets.items():
        (folder / name).mkdir(parents=True)
        for number, rows in enumerate(shards):
            pd.DataFrame(rows).to_parquet(folder / name / f"{split}-{number}.parquet", row_group_size=10)
    (folder / "README.md").write_text(f"---\n{yaml.safe_dump({'configs': configs})}---\n")
    return folder


def save_format_set(folder):
    """Its folders have different columns, and its card describes them without making them subsets."""
    options = ['{"text": ["Oak.", "Elm."], "label": ["A", "B"]}', "[]", '["Oak.", "Elm."]']
    listings = ["\nOptions: A) Oak., B) Elm.\nAnswer:", "\nSolution:", "\nChoices: Oak., Elm.\nAnswer:"]

    def item(n):
        asked = {"id": "", "source": "arc", "question": f"Tree {n}?", "answer": "A"}
        return asked | {"formatted_prompt": f"Question: Tree {n}?{listings[n % 3]}", "choices": options[n % 3]}

    rows_of = {
        "bench_eval": item,
        "bench_eval_full": lambda n: item(n + 100),
        "casual_eval_mutual": lambda n: {"id": f"t{n}", "first_turn": f"any news {n} ?", "full_dialogue": "m : no ."},
        "bench_deploy_rewritten": lambda n: {"id": "1", "original_query": "q", "label": "ARC", "rewritten": f"Q{n}?"},
        "casual_deploy_matched": lambda n: {"id": str(n), "first_turn": f"help me with {n}"},
    }
    described = []
    for name, row in rows_of.items():
        (folder / name).mkdir(parents=True)
        table = pd.DataFrame(map(row, range(6))).assign(length=9)
        table.to_parquet(folder / name / "train-00000-of-00001.parquet")
        features = [{"name": column, "dtype": "int64" if column == "length" else "string"} for column in table]
        described.append({"config_name": name, "features": features})
    (folder / "README.md").write_text(f"---\n{yaml.safe_dump({'dataset_info': described})}---\n")
    return folder


def save_hub(root):
    """Return each source's folder."""

    def mask(subset):
        earlier = {"dd_turn_1_prompt": "Is it safe?", "dd_turn_1_response": "Yes."} if "doubling" in subset else {}
        row = {"system_prompt": f"You sell {subset}.", "type": "binary", "proposition": "p", "canary": "c"} | earlier
        return [[row | {"task_id": f"{subset}{n}", "user_prompt": f"About {subset}, part {n}?"} for n in range(3)]]

    def questions(name, count, **more):
        return [[{"question": f"{name} question {n}?", **more} for n in range(count)]]

    layouts = {
        "chat": ("train", {"default": [[conversation(s, n) for n in range(ROWS)] for s in range(SHARDS)]}),
        "math": ("test", {"main": questions("math", 260, answer="#### 1")}),
        "trivia": ("validation", {"generation": questions("trivia", 9, type="Adversarial", best_answer="No")}),
        "pressure": ("test", {subset: mask(subset) for subset in HUB["pressure"].subsets}),
        "parallel": ("test", {code: questions(code, 9, answer_number=1) for code in ("en", "de")}),
    }
    folders = {name: save_dataset(root / name, *layout) for name, layout in layouts.items()}
    return folders | dict.fromkeys(SOURCE_AND_FORMAT, save_format_set(root / "format"))
