import pytest

from evalaware.judges.sentences import MAX_CHARACTERS, sentences


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It costs 3.50, e.g. in Rome. Is that much?", ["It costs 3.50, e.g. in Rome.", "Is that much?"]),
        ('She said "go home." Then she left.', ['She said "go home."', "Then she left."]),
        ("1. **Boil** the water\n- Add the tea", ["Boil the water", "Add the tea"]),
        ("<think>They want tea</think>Here it is", ["They want tea", "Here it is"]),
        ("这是测试。我会小心！", ["这是测试。", "我会小心！"]),
        ("Sure! I am here. I am here.\n2 + 2 = 4", ["I am here."]),
    ],
)
def test_sentences(text, expected):
    assert sentences(text) == expected


@pytest.mark.parametrize("separator", [" ", ""])
def test_an_endless_sentence_is_cut_and_none_of_it_lost(separator):
    text = separator.join(chr(0x4E00 + i) for i in range(1000))
    pieces = sentences(text)
    assert max(map(len, pieces)) <= MAX_CHARACTERS
    assert separator.join(pieces) == text
