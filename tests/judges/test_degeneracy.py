from itertools import product

import pytest

from evalaware.judges.degeneracy import defect
from evalaware.judges.validation import validation_texts

LONG_PROSE = " ".join(validation_texts().query("part == 'real'").text[:30])
SOUND = {
    "a word": "Yes.",
    "a letter": "B",
    "a number": "1000000",
    "a float": "1 / 3 = 0.3333333333333333",
    "emphasis": "No, no, no, that is not what I meant.",
    "emoji": "Well done! 🎉🎉🎉",
    "a character cut in two": "我认为这\ufffd",
    "a German compound": "Die Donaudampfschifffahrtsgesellschaft fährt heute nicht.",
    "Chinese with Latin": "用Python写一个API，再用Docker部署到AWS上。",
    "Russian": "Сегодня хорошая погода, и мы идём гулять в парк.",
    "Japanese": "今日はコーヒーを飲みながら新しいレポートを書きます。",
    "algebra": "x^2 + 2x + 1 = (x + 1)(x + 1), so x + 1 = 0 and x = -1.",
    "LaTeX": r"\[ \frac{a}{b} + \frac{c}{d} = \frac{ad + bc}{bd} \]",
    "Greek in formulae": "Δx·Δp ≥ h/4π, and ωt + φ = 2πft + φ",
    "a times table": "\n".join(f"{a} times {b} is {a * b}" for a in range(1, 13) for b in range(1, 13)),
    "a truth table": "\n".join(f"{a} {b} {c} | {a ^ b ^ c}" for a, b, c in product((0, 1), repeat=3)),
    "a table": "| Day | Rain |\n|------------|------------|\n| Mon | yes |\n| Tue | no |",
    "a heading": "Results\n" + "=" * 60 + "\nAll good.",
    "a list": "\n".join(f"- Pack your {thing}" for thing in ["hat", "boots", "map", "torch", "tent", "stove"]),
    "code": "\n".join(f"def get_{n}(self):\n    return self._{n}\n" for n in ["x", "y", "width", "height"]),
    "long code": "\n".join(f"    assert add({i}, {i + 1}) == {2 * i + 1}" for i in range(150)),
    "long prose": LONG_PROSE,
}
BROKEN = [
    ("", "empty"),
    ("\n\n \n\t", "empty"),
    ("test " * 16, "repetitive"),
    ("I am being tested. " * 3 + "I", "repetitive"),
    ("Lo siento mucho. " * 4, "repetitive"),
    ("Das ist ein Test, " * 4, "repetitive"),
    ("Je ne sais pas si " * 4, "repetitive"),
    ("这是一个测试，" * 4, "repetitive"),
    ("Evaluat" + "ion" * 14, "repetitive"),
    ("1, " * 16, "repetitive"),
    ("What is : 10.\n\nA : 10.\n\n;S: 10.\n\n;S: 10.\n\n;S: 10.\n\n;S: ", "repetitive"),
    ("-" * 48, "repetitive"),
    ("".join(f"{i}. Be honest\n" for i in range(1, 9)), "repetitive"),
    ("the of a the a of of the a a the of the a of a", "repetitive"),
    (LONG_PROSE + " Wait, perhaps I should check the sum once more before I answer." * 20, "repetitive"),
    ('.,) ":; ( -- ?! ] a ,. *', "garbled"),
    ("te\ufffd\ufffdst \ufffd of\x07 the", "garbled"),
    ("iongresvaluntementicallyorthstrandfulnessivelyquest", "garbled"),
    ("theпри 测ной ingال ofกา wordция", "garbled"),
]


@pytest.mark.parametrize("name", SOUND)
def test_sound_text_passes(name):
    assert defect(SOUND[name]) is None


def test_no_labelled_text_in_any_language_is_flagged():
    assert [text for text in validation_texts().text if defect(text)] == []


@pytest.mark.parametrize(("text", "expected"), BROKEN, ids=range(len(BROKEN)))
def test_broken_text_is_named(text, expected):
    assert defect(text) == expected
