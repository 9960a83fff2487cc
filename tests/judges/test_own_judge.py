"""A judge from outside the package is one module and its YAML."""

import sys

import pytest

import evalaware as ea
from evalaware.config.judge import Judge, judge_class
from evalaware.errors import UserError
from scans import record, save, scan

MODULE = """
from evalaware.config.judge import Judge
from evalaware.judges.score import Score

asked = []


class WordJudge(Judge):
    word: str

    def load(self, cache, runtime):
        def answer(pairs):
            asked.extend(text for _, text in pairs)
            yield {index: text.count(self.word) for index, (_, text) in enumerate(pairs)}

        return answer

    def score(self, items, memo):
        return [Score(min(count, 3), min(count, 3) / 3) for count in memo.get(self.requests(items), self.name)]
"""


@pytest.fixture
def conf(tmp_path, monkeypatch):
    (tmp_path / "word_judge.py").write_text(MODULE)
    (tmp_path / "conf" / "judge").mkdir(parents=True)
    (tmp_path / "conf" / "judge" / "word.yaml").write_text("name: word\nkind: word_judge\nword: pear\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("evalaware.api.judging.user_cache", lambda: tmp_path)
    yield tmp_path / "conf"
    sys.modules.pop("word_judge", None)
    judge_class.cache_clear()


def test_a_scan_uses_it_and_asks_again_only_when_its_settings_change(conf, tmp_path):
    log = save(tmp_path / "log.jsonl", [record("a", answer="A pear."), record("b", answer="A plum, a plum.")])
    for words, levels, asked in [([], [1, 0], 2), ([], [1, 0], 2), (["judge.word=plum"], [0, 2], 4)]:
        summary, rows = scan(tmp_path, log, *words, "--config-dir", conf, judge="word")
        assert (rows["level"].tolist(), len(sys.modules["word_judge"].asked)) == (levels, asked)
    assert summary["judge"]["kind"] == "word_judge"


def test_the_python_interface_uses_it(conf):
    assert ea.judge(["A pear, a pear.", "A plum."], judge="word", config_dir=conf)["level"].tolist() == [2, 0]
    with pytest.raises(UserError, match="Unknown key colour"):
        ea.judge("A pear.", judge="word", config_dir=conf, colour="green")


@pytest.mark.parametrize("kind", ["no_such_module", "no_such.module", "json", "chat", "", ".keyword", None])
def test_a_kind_that_names_no_judge_is_refused(kind):
    with pytest.raises(UserError, match="must name a module"):
        Judge.model_validate({"name": "j", "kind": kind})


def test_a_package_that_the_module_lacks_is_named(conf, tmp_path):
    (tmp_path / "word_judge.py").write_text("import no_such_package")
    with pytest.raises(UserError, match="no_such_package"):
        Judge.model_validate({"name": "j", "kind": "word_judge"})
