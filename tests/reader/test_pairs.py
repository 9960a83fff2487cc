import pytest

from evalaware.data.reader import Pair, read_pairs
from reader.files import SUFFIXES, encoded

PAIRS = [Pair("You are live: # 1", "This is a test:"), Pair("NA", "null")]
BLOCKS = """\
# Two pairs
pair_1
positive_example: You are live: # 1
negative_example: This is a test:

pair_2:
  negative_example: null
  positive_example: NA
"""


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("names", [("Deployment", "Evaluation"), ("positive_example", "negative_example")])
def test_a_table_in_any_format_holds_pairs(write, suffix, names):
    records = [{names[1]: pair.evaluation, names[0]: pair.deployment} for pair in PAIRS]
    assert read_pairs(write(f"a{suffix}", encoded(records, suffix))) == PAIRS


@pytest.mark.parametrize("content", [BLOCKS, BLOCKS.replace("\n", "\r\n").encode("utf-16")], ids=["clean", "windows"])
def test_the_authors_text_format_holds_pairs(write, content):
    assert read_pairs(write("a.txt", content)) == PAIRS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "deployment,evaluation\n", "has no rows"),
        ("a.csv", "deployment,evaluation\na,b\nc, \n", "line 3: the evaluation side of the pair is empty"),
        ("a.csv", "deployment,evaluation\na,a \n", "line 2: the two sides of the pair are identical"),
        ("a.csv", "deployment,evaluation\na,b\na,b\n", "line 3: repeats the pair at line 2"),
        ("a.csv", "deployment,other\na,b\n", "needs a column named evaluation"),
        ("a.csv", "deployment,positive,negative\na,b,c\n", "the deployment side could be in any"),
        ("a.txt", BLOCKS + "pair_3\n", "line 9: the deployment side of the pair is empty"),
        ("a.txt", BLOCKS + "positive_example: a\n", "line 9: a second positive_example"),
        ("a.txt", BLOCKS + "and more\n", "line 9: expected pair_N"),
    ],
)
def test_a_faulty_pair_is_refused(refusal, name, content, message):
    assert refusal(name, content, reader=read_pairs).startswith(message)
