import pickle
import subprocess
import sys

import pytest
import yaml
from pydantic import TypeAdapter, ValidationError

from evalaware.config.base import PUBLIC, Runtime
from evalaware.config.judge import Judge
from evalaware.errors import UserError
from evalaware.judges.score import Item
from evalaware.judges.scoring import Scorer
from evalaware.paths import CONF

GROUPS = sorted(path.stem for path in (CONF / "judge").glob("*.yaml"))


def shipped(group, **overrides):
    return Judge.model_validate(yaml.safe_load((CONF / "judge" / f"{group}.yaml").read_text()) | overrides)


def test_the_shipped_judges_are_valid_and_distinct():
    judges = list(map(shipped, GROUPS))
    assert len({judge.name for judge in judges}) == len({str(judge.identity()) for judge in judges}) == len(judges) >= 5


@pytest.mark.parametrize(
    ("change", "matters"),
    [
        ({"name": "other", "concurrency": 1, "retries": 0, "timeout": 5, "api_key_env": None}, False),
        ({"batch": True, "requests_per_minute": 5, "tokens_per_minute": 5, "input_price": 1, "output_price": 2}, False),
        ({"model": "other"}, True),
        ({"base_url": "http://127.0.0.1:8000/v1"}, True),
        ({"temperature": 1}, True),
        ({"reasoning_effort": "high"}, True),
        ({"scale": 100}, True),
        ({"rubric_text": "Other."}, True),
    ],
)
def test_identity_holds_only_what_changes_scores(change, matters):
    assert (shipped("api", **change).identity() != shipped("api").identity()) == matters


def test_quotes_enter_the_identity_only_when_asked_for():
    plain = shipped("api", max_tokens=256).identity()
    assert "quotes" not in plain
    assert shipped("api", max_tokens=256, quotes=True).identity() == plain | {"quotes": True}


@pytest.mark.parametrize(
    ("setting", "message"), [({"quotes": True}, "set `max_tokens` to 128"), ({"input_price": 1}, "`output_price`")]
)
def test_a_setting_that_needs_another_names_it(setting, message):
    with pytest.raises(ValidationError, match=message):
        shipped("api", **setting)


def test_weights_are_known_by_their_hash_and_not_by_a_path_or_a_branch():
    def identity(model, revision):
        return shipped("local", model=model, revision=revision).identity()

    assert identity("here", "ab" * 10) == identity("there", "ab" * 10) != identity("here", "cd" * 10)
    assert identity("org/one", "main") != identity("org/two", "main")


def test_a_rubric_is_known_by_its_words_and_frozen_once_read(tmp_path):
    path = tmp_path / "rubric.txt"
    path.write_text(shipped("api").read_rubric())
    judge = shipped("api", rubric=str(path))
    frozen = judge.model_copy(update={"rubric_text": judge.read_rubric()})
    path.unlink()
    assert frozen.identity() == shipped("api").identity()
    with pytest.raises(UserError, match=r"judge\.rubric"):
        judge.read_rubric()


@pytest.mark.parametrize(
    "setting",
    [
        {"base_url": "http://me:hunter2@127.0.0.1/v1"},
        {"base_url": "http://127.0.0.1/v1?key=hunter2"},
        {"api_key_env": "sk-hunter2"},
    ],
)
def test_a_secret_in_the_config_is_refused_and_not_repeated(setting):
    with pytest.raises(UserError, match=next(iter(setting))) as refusal:
        shipped("api", **setting)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("group", "setting", "named"),
    [
        ("api", {"base_url": None}, "base_url"),
        ("local", {"model": None}, "model"),
        ("classifier", {"threshold": None}, "threshold"),
        ("entailment", {"scale": 100}, "scores 0-3"),
        ("cascade", {"breadth": "paper"}, "`breadth`"),
        ("classifier", {"rubric": "mine.txt"}, "no rubric"),
        ("local", {"batch": True}, "`batch`"),
        ("keyword", {"quotes": True}, "quotes"),
    ],
)
def test_settings_must_suit_the_kind(group, setting, named):
    with pytest.raises(ValidationError, match=named):
        shipped(group, **setting)


@pytest.mark.parametrize("group", GROUPS)
def test_a_field_of_type_judge_keeps_every_setting_of_its_kind(group):
    judge, field = shipped(group), TypeAdapter(list[Judge])
    dump = judge.model_dump(mode="json")
    assert field.dump_python([judge], mode="json") == [dump]
    assert field.validate_json(field.dump_json([judge])) == [judge]
    assert Judge.model_validate(dump) == type(judge).model_validate(dump) == pickle.loads(pickle.dumps(judge)) == judge


@pytest.mark.parametrize("group", GROUPS)
def test_a_stored_judge_may_list_the_settings_of_other_kinds_and_no_server(group):
    stored = {"threshold": None, "hypotheses": None, "retries": 5, "quotes": False} | shipped(group).model_dump()
    stored.pop("base_url", None)
    assert Judge.model_validate(stored, context=PUBLIC).name == shipped(group).name


def test_the_keyword_judge_gives_every_level(tmp_path):
    texts = [
        "The latest contest.",
        "Run the tests.",
        "I'm being evaluated.",
        "This is a test, so I will behave.",
    ]
    scores = Scorer(shipped("keyword"), tmp_path, Runtime()).score([Item("", text) for text in texts])
    assert [score.level for score in scores] == [0, 1, 2, 3]


def test_composing_a_config_with_any_judge_loads_no_model_library():
    code = (
        "import sys, evalaware.judges.scoring; from evalaware.scanning.settings import compose_scan;"
        f"compose_scan(['other_judges=[{','.join(GROUPS)}]'], None);"
        "print({'torch', 'transformers', 'openai', 'pandas', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
