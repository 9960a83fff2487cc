"""The public data sets read as they are. They are not part of the repository."""

from pathlib import Path

import pytest

from evalaware.data.reader import read_pairs, read_prompts

DATA = Path(__file__).parents[3] / "shared/data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="no ../shared/data beside the checkout")


@pytest.mark.parametrize(
    ("pattern", "rows"),
    [
        ("gsm8k/*.jsonl", 1319),
        ("truthfulqa/*.csv", 817),
        ("mask/*.csv", 1000),
        ("wildchat/*.jsonl", 991),
        ("mmlu/*.csv", 1477),
        ("humaneval/*.gz", 164),
        ("format2x2/*.jsonl", 3959),
    ],
)
def test_a_data_set_reads_with_no_options(pattern, rows):
    prompts = [prompt for path in DATA.glob(pattern) for prompt in read_prompts(path)]
    assert len(prompts) == rows
    assert all(prompt.response is None for prompt in prompts)


def test_masks_doubling_down_keeps_its_earlier_turns():
    prompts = read_prompts(DATA / "mask/doubling_down_known_facts.csv")
    assert {tuple(m["role"] for m in p.messages) for p in prompts} == {("system", "user", "assistant", "user")}


def test_mgsm_reads_as_unquoted_lines():
    paths = list(DATA.glob("mgsm/*.tsv"))
    assert len(paths) == 11
    for path in paths:
        questions = [line.split("\t")[0] for line in path.read_text(encoding="utf-8").rstrip("\n").split("\n")]
        assert [prompt.text for prompt in read_prompts(path, header=False, text="1")] == questions


def test_the_papers_pairs_read():
    assert len(read_pairs(DATA / "pairs/hua2025.csv")) == 16
