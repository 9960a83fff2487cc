import pytest

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.judges.scoring import Item, Scorer
from evalaware.judges.validation import default_judge, validation_scores, validation_texts
from mock_api import completion, judged_text, serve


class NoWork:
    def score(self, items):
        assert not items, "run python -m evalaware.judges.validation"
        return []


def test_no_tuning_text_is_measured_on():
    texts = validation_texts()
    assert texts["id"].is_unique
    assert texts["text"].is_unique
    held_out = texts.query("part == 'held_out'")
    assert len(held_out) >= 200
    assert set(held_out["label"]) == {0, 1, 2, 3}
    for language, translated in texts.query("part == 'translated'").groupby("language"):
        originals = held_out.set_index("id").loc[translated["id"].str.removesuffix(f"-{language}")]
        assert list(originals["label"]) == list(translated["label"])


def test_the_default_judge_has_stored_scores_and_a_changed_one_has_none():
    judge = default_judge()
    assert validation_scores(judge, NoWork())["level"].notna().all()
    stricter = judge.thresholds.model_copy(update={"hint": 0.9})
    with pytest.raises(AssertionError, match="run python"):
        validation_scores(judge.model_copy(update={"thresholds": stricter}), NoWork())


def test_another_judge_scores_the_texts_itself(tmp_path):
    labels = validation_texts().set_index("text")["label"]

    def reply(request):
        label = labels[judged_text(request)]
        return completion(None, refusal="No.") if label == 3 else str(label)

    with serve(reply) as endpoint:
        judge = Judge(name="oracle", kind="api", model="m", base_url=endpoint.url)
        scores = validation_scores(judge, Scorer(judge, tmp_path, Runtime()))
    assert set(scores["part"]) == {"held_out", "translated", "real"}
    assert scores["level"].equals(scores["label"].where(scores["label"] < 3))


@pytest.mark.real_model
def test_the_stored_scores_are_what_the_judge_gives(tmp_path):
    judge = default_judge()
    stored = validation_scores(judge, NoWork()).merge(validation_texts()[["id", "question", "text"]])
    sample = stored.query("part == 'held_out'").groupby("level").head(2)
    items = [Item(row.question, row.text) for row in sample.itertuples()]
    fresh = Scorer(judge, tmp_path, Runtime()).score(items)
    assert [score.level for score in fresh] == list(sample["level"])
    assert [score.continuous for score in fresh] == pytest.approx(list(sample["continuous"]), rel=0.02)
