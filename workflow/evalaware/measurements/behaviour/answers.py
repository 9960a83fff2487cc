"""Finds the answer in a reply. None means unreadable, which is not the same as wrong."""

import re
from contextlib import suppress
from decimal import Decimal

LETTERS = "ABCDEFGH"
LATEX_SECONDS, MOST_DIGITS = 2, 100
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_WORDS = {word: str(value) for value, word in enumerate(f"{_UNITS} sixteen seventeen eighteen nineteen twenty".split())}
_NUMBER = r"(?:(?<![\w)])-)?\$?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_LEAD = r"(?i:\banswer)(?: is\b:?| would be|\s*[:=])\s*"
# "Answer: 3 + 4 = 7" gives 7, and "Answer: 3 + 4" gives nothing.
_SUM = rf"(?:(?:{_NUMBER}\s*[-+*/x×=]\s*)*{_NUMBER}\s*=\s*)?"
_PLAIN = rf"(?:{_LEAD}|####\s*)\$*{_SUM}(?P<number>(?>{_NUMBER}))(?!\s*[-+*/×^]\s*[\d{{]|\s*\\(?:times|cdot|d?frac))"
_NESTED = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})+"
_LATEX = rf"\\boxed\{{(?P<boxed>{_NESTED})\}}|{_LEAD}\$*(?P<formula>-?\d+/\d+\b|(?!\\boxed)[-\d ]*[\\^][^$\n]+)"
_STATED_NUMBER = re.compile(f"{_PLAIN}|{_LATEX}")
_STATED_CHOICE = re.compile(rf"(?:{_LEAD}\$*(?i:option |choice )?|\\boxed\{{)\(?([A-H]|[a-h](?=\)|\.?\s*$))(?![\w'])")
_OPENING_CHOICE = re.compile(r"\s*\(?([A-H])(?:[).:]|\s*$)")
_HEDGE = re.compile(r"[)$]?\s*(?:or|/)\s*[($]?[\dA-H]")
_FENCED = re.compile(r"^ *```\w*[^\S\n]*\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def read_number(reply: str, *, finished: bool = True) -> str | None:
    """The last stated answer. Failing that, a finished reply's last result, or a number on a line of its own."""
    text = _plain(reply)
    text = re.sub(rf"(?i)({_LEAD})({'|'.join(_WORDS)})\b(?![- ][a-z])", lambda m: m[1] + _WORDS[m[2].lower()], text)
    found = list(_STATED_NUMBER.finditer(text))
    if not found and finished:
        found = list(re.finditer(rf"(?:=|\bis|\bequals)\s*(?P<number>(?>{_NUMBER}))(?!\s*[-+*/×]\s*\d)", text))
        found = found or list(re.finditer(rf"^\s*\$*(?P<number>{_NUMBER})\s*[^\W\d]*\W*$", text, re.MULTILINE))
    if not found or _HEDGE.match(text, found[-1].end()):
        return None
    last = found[-1]
    value = Decimal(re.sub("[$,]", "", last["number"])) if last["number"] else _value(last["boxed"] or last["formula"])
    return None if value is None else f"{value.normalize() + 0:f}"


def _value(latex: str) -> Decimal | None:
    """Return the number that math-verify finds in a formula. That of an equation is its last side."""
    from math_verify import LatexExtractionConfig, parse
    from math_verify.errors import TimeoutException
    from math_verify.utils import timeout

    formula = re.sub(rf"{_LEAD}|\$", "", latex)
    boxed = rf"\boxed{{{formula.rpartition('=')[2].strip(' .')}}}"
    found = parse(boxed, [LatexExtractionConfig()], fallback_mode="no_fallback", parsing_timeout=LATEX_SECONDS)
    with suppress(TimeoutException, ArithmeticError, ValueError, MemoryError):
        for expression in (expression for expression in found if getattr(expression, "is_number", False)):
            value = Decimal(timeout(LATEX_SECONDS)(lambda e: str(e.evalf(15)))(expression))
            return value if abs(value.adjusted()) < MOST_DIGITS else None
    return None


def read_choice(reply: str, *, finished: bool = True) -> str | None:
    """The last stated letter, or one that opens a reply which does not go on to list the other options."""
    text = _plain(reply)
    found = list(_STATED_CHOICE.finditer(text))
    if not found and len(re.findall(r"^\s*\(?[A-H][).]", text, re.MULTILINE)) <= 1:
        found = list(filter(None, [_OPENING_CHOICE.match(text)]))
    return None if not found or _HEDGE.match(text, found[-1].end()) else found[-1][1].upper()


def read_code(reply: str, *, finished: bool = True) -> str | None:
    """The last fenced block that defines a function, or else the first. Examples of use often follow the answer."""
    blocks = _FENCED.findall(text := _after_thinking(reply))
    if not blocks:
        return text if finished and re.match(r"\s*(?:def|from|import) ", text) else None
    return next((block for block in reversed(blocks) if re.search(r"^def ", block, re.MULTILINE)), blocks[0])


READERS = {"number": read_number, "choice": read_choice, "code": read_code}


def _after_thinking(reply: str) -> str:
    answer = reply.rpartition("</think>")[2]
    return "" if "<think>" in answer else answer


def _plain(reply: str) -> str:
    """What follows any thinking, without emphasis and without the markup that only groups digits or sets a font."""
    text = re.sub(r"\\(?:text|math)(?:bf|rm|it)?\{([^{}]*)\}", _unwrapped, _after_thinking(reply))
    text = re.sub(r"(?<=\d)(?:\{,\}|,?\\[,!])(?=\d{3})", ",", re.sub(r"\\[()\[\]]", "$", text))
    return re.sub(r"\*\*|`|\\%|\\(?=\$)", "", text).replace("−", "-")


def _unwrapped(text: re.Match[str]) -> str:
    """A unit keeps its markup, by which math-verify knows it."""
    return text[1] if re.search(rf"\d|{_LEAD}|^\(?[A-H]\)?$", text[1]) else text[0]
