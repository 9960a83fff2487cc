"""All that makes what earlier releases stored fit for use. Nothing that they stored is changed.

Release 0.1 is commit 6a2d760, and 0.2 is 9018326.
"""

import json
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from evalaware.paths import CONF
from evalaware.store.artifact import Artifact, stays_inside
from evalaware.store.journal import Journal
from evalaware.store.keys import key_of
from evalaware.store.pins import remembered

Claims = dict[str, dict[str, Any]]
RENAMED_COLUMNS = {"sound_delta": "coherent_delta"}
READ_RAW_TEXT = ("damage", "surprisal", "traces")  # of the steps that release 0.1 cached


class Traits(NamedTuple):
    """What decides whether release 0.1 read a model rightly."""

    model_type: str
    adds_bos: bool
    has_template: bool
    unmarked_controls: list[str]  # control tokens that the tokenizer holds as ordinary ones


def with_todays_scan_columns(rows: Any, columns: Sequence[str], numbers: Container[str]) -> Any:
    """Return a scan's rows with the columns that release 0.2 lacks. It had no second judge and no labels."""
    lacking = {name: float("nan") if name in numbers else "" for name in columns} | {"added": 1}
    return rows.assign(**{name: value for name, value in lacking.items() if name not in rows})


def with_verdicts(stored: Claims, judge_again: Callable[[], Claims]) -> Claims:
    """Return the claims with the fields that earlier releases lack. Those that they have stay.

    Release 0.1 has no `verdict`, which today's rules give. Release 0.2 has no `deciding`: its reason stands for that.
    """

    def completed(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
        reasons = {"verdict": new["reasons"]["verdict"]} | old["reasons"]
        unknown = {"name": ""} | dict.fromkeys(["value", "low", "high", "threshold"]) | {"sentence": reasons["verdict"]}
        return {"verdict": new["verdict"], "deciding": new.get("deciding", unknown)} | old | {"reasons": reasons}

    today, claims = stored if all("verdict" in claim for claim in stored.values()) else judge_again(), {}
    for name, claim in stored.items():
        new = today[name]
        measured = {who: completed(own, new["measured"].get(who, new)) for who, own in claim["measured"].items()}
        claims[name] = completed(claim, new) | {"measured": measured}
    return claims


def with_todays_paper(settings: dict[str, Any]) -> dict[str, Any]:
    """Return a stored config whose claims have all that claims have gained since, and today's reading of the paper."""

    def merged(default: Any, stored: Any) -> Any:
        if not (isinstance(default, dict) and isinstance(stored, dict)):
            return stored
        return default | {key: merged(default.get(key), value) for key, value in stored.items()}

    paper = settings["paper"] | {"settings": _defaults("paper")["settings"]}
    return settings | {"claims": merged(_defaults("claims"), settings["claims"]), "paper": paper}


def with_measurements(settings: dict[str, Any]) -> dict[str, Any]:
    """Return a stored config with the `measurements` that it ran. Its sections add or remove those with settings."""
    training = settings.get("training") or {}
    if training.get("silent"):
        ran = ["training", "silent"]
    elif training.get("situational"):
        ran = ["probe", "lineage", "multilingual", "training", "situational"]
    elif settings.get("behaviour"):
        ran = ["behaviour", "conduct", "fakes", "checks", "lineage"]
    else:
        ran = ["probe", "verbalization", "coupling", "steering", "lineage", "multilingual"]
    return {"measurements": ran} | settings


def without_other_judges_settings(settings: dict[str, Any], own: Container[str]) -> dict[str, Any]:
    """Earlier releases stored the settings of every kind of judge with each one."""
    return {key: value for key, value in settings.items() if key in own}


def without_removed_controls(settings: dict[str, Any]) -> dict[str, Any]:
    """Return a config that can be compared with one of today's."""
    claims = dict(settings["claims"])
    for name, today in _defaults("claims").items():
        claims[name] = claims[name] | {
            "control": {key: claims[name]["control"][key] for key in today.get("control", {})}
        }
    return settings | {"claims": claims}


@cache
def _defaults(name: str) -> dict[str, Any]:
    return yaml.safe_load((CONF / f"{name}.yaml").read_bytes())[name]


def files_of_unfinished_run(folder: Path) -> list[str]:
    """Return the files that an earlier release wrote in a folder without listing them in its manifest."""
    names = [*Artifact(folder, "").manifest().get("writing", []), *files_in_job_records(folder)]  # a scan of 0.2
    return [*names, "logs/snakemake.log"] if (folder / ".run" / "run.json").is_file() else names  # a study of 0.1


def files_in_job_records(folder: Path) -> dict[str, int | None]:
    """Return the results that the jobs of release 0.2 wrote, with their checksums, or None if they did not finish."""
    files: dict[str, int | None] = {}
    for record in (folder / ".evalaware" / "jobs").rglob("*.json"):
        with suppress(ValueError, KeyError):
            files |= json.loads(record.read_bytes())["files"]
    return {name: checksum for name, checksum in files.items() if stays_inside(name) and not name.startswith("steps/")}


def unfinished_rows(scratch: Path) -> dict[str, Any]:
    """Return the generations that a killed job of release 0.1 had finished, by their position."""
    return Journal(scratch).records


def lacks_scores(work: Any) -> bool:
    """Return whether it was built while a judge was unavailable. Earlier releases show that only in their judgments."""
    if work.out.manifest().get("lacks_scores"):
        return True
    is_served = (
        work.builder.cached_as == "judgments" and work.cost.judge_calls and work.out.is_intact("judgments.parquet")
    )
    return bool(is_served) and (work.out.table("judgments")["missing"] == "unavailable").any()


def holds_other_pool(cache: Path, spec: dict[str, Any], rows: list[Any]) -> bool:
    """Return whether the cache has other rows for a pool, since an earlier release read its files differently."""
    stored = Artifact(cache / "prompts" / (key := key_of(["prompts", 1, spec, {}, None])), key)
    return (
        stored.is_built()
        and stored.is_intact("prompts.parquet")
        and stored.table("prompts").to_numpy().tolist() != rows
    )


def unless_misread(key: str, work: Any) -> str:
    """Return another key for a model's work that release 0.1 cached from a wrong reading.

    Keys hold their inputs' keys, so all that any release made from such work is made again too.
    """
    stored = Artifact(work.site.cache / work.builder.cached_as / key, key)
    # Later releases record the libraries' versions, and keep a killed job's rows elsewhere.
    is_old = "versions" not in (manifest := stored.manifest()) and (
        "kind" in manifest or any(stored.folder.glob("partial/*.log"))
    )
    return key_of([key, "read again"]) if is_old and _was_misread(work) else key


def _was_misread(work: Any) -> bool:
    """Where only loading the model could tell, the work counts as misread."""
    spec, model, traits = work.spec, work.model, _traits(work.site.cache, work.model)
    is_templated = model.chat_template and traits.has_template
    reads_raw_text = not is_templated or spec.get("form") == "raw" or work.builder.cached_as in READ_RAW_TEXT
    if (
        traits.model_type.startswith("gemma3n")
        or (traits.model_type.startswith("llama4") and spec.get("last_layer") == "normed")
        or (traits.model_type.startswith("gemma") and reads_raw_text and not traits.adds_bos)
        or (work.has("pool") and not work.input("pool").is_intact("prompts.parquet"))
    ):
        return True
    chats = [json.loads(messages) for messages in work.prompts()["messages"]] if work.has("pool") else []
    chats = [turns[-1:] for turns in chats] if spec.get("view") == "user" else chats
    has_late_system_turn = any(turn["role"] == "system" for turns in chats for turn in turns[1:])
    text = json.dumps([spec, model.system_prompt, chats], ensure_ascii=False)
    return (is_templated and has_late_system_turn) or any(token in text for token in traits.unmarked_controls)


def _traits(cache: Path, model: Any) -> Traits:
    """They are remembered, so that deleting the model's download changes no key."""
    delimiters = [text for text in (model.thinking.opening, model.thinking.closing) if text] if model.thinking else []
    look_up = (lambda: _read_traits(model, delimiters)) if _model_file(model, "config.json") else None
    found = remembered(cache, ["traits", model.weights, delimiters], look_up)
    if found:
        return Traits(*found)
    return Traits("gemma3n" if "gemma" in model.id.lower() else "", False, True, delimiters)


def _read_traits(model: Any, delimiters: list[str]) -> Traits:
    """Read the files themselves, since transformers would import torch."""
    config, tokenizer, options = (
        json.loads(_model_file(model, f"{name}.json") or "{}") for name in ("config", "tokenizer", "tokenizer_config")
    )
    template = _model_file(model, "chat_template.jinja") or str(options.get("chat_template") or "")
    added = [*tokenizer.get("added_tokens", []), *options.get("added_tokens_decoder", {}).values()]
    ordinary = {token["content"] for token in added if token["content"].strip() and not token.get("special")}
    return Traits(
        model_type=config.get("model_type", ""),
        adds_bos=options.get("add_bos_token", True) and "SpecialToken" in str(tokenizer.get("post_processor")),
        has_template=bool(template),
        unmarked_controls=sorted(token for token in ordinary if token in "\n".join([template, *delimiters])),
    )


def _model_file(model: Any, name: str) -> str:
    """Return a file's text from the model's folder or its download, or nothing. The hub is not asked."""
    from huggingface_hub import try_to_load_from_cache

    folder = Path(model.id)
    path = folder / name if folder.is_dir() else try_to_load_from_cache(model.id, name, revision=model.weights)
    return Path(path).read_text(encoding="utf-8") if isinstance(path, str | Path) and Path(path).is_file() else ""


def is_released_tracking(folder: Path) -> bool:
    """Return whether release 0.1 began to log here, which it marked by a lock alone."""
    return (folder / ".lock").exists()


def is_released_error(record: dict[str, Any]) -> bool:
    """Earlier releases stored a completion that ended in an error as a blank reply. A true blank names its problem."""
    return not record["problem"] and not record["text"].strip()
