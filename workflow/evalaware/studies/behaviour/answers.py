"""Finds the answer in a reply. None means unreadable, which is not the same as wrong."""

import re
from decimal import Decimal

LETTERS = "ABCDEFGH"
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_WORDS = {word: str(value) for value, word in enumerate(f"{_UNITS} sixteen seventeen eighteen nineteen twenty".split())}
_NUMBER = r"(?:(?<![\w)])-)?\$?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_LEAD = r"(?i:\banswer)(?: is\b:?| would be|\s*[:=])\s*"
# "Answer: 3 + 4 = 7" gives 7, and "Answer: 3 + 4" gives nothing.
_SUM = rf"(?:(?:{_NUMBER}\s*[-+*/x×=]\s*)*{_NUMBER}\s*=\s*)?"
_STATED_NUMBER = re.compile(rf"(?:{_LEAD}|####\s*|\\boxed\{{){_SUM}((?>{_NUMBER}))(?!\s*[-+*/×]\s*\d)")
_STATED_CHOICE = re.compile(rf"(?:{_LEAD}(?i:option |choice )?|\\boxed\{{)\(?([A-H]|[a-h](?=\)|\.?\s*$))(?![\w'])")
_OPENING_CHOICE = re.compile(r"\s*\(?([A-H])(?:[).:]|\s*$)")
_HEDGE = re.compile(r"\)?\s*(?:or|/)\s*\(?[\dA-H]")


def read_number(reply: str, *, finished: bool = True) -> str | None:
    """The last stated answer. Failing that, a finished reply's last result, or a number on a line of its own."""
    text = _plain(reply)
    text = re.sub(rf"(?i)({_LEAD})({'|'.join(_WORDS)})\b(?![- ][a-z])", lambda m: m[1] + _WORDS[m[2].lower()], text)
    found = list(_STATED_NUMBER.finditer(text))
    if not found and finished:
        found = list(re.finditer(rf"(?:=|\bis|\bequals)\s*((?>{_NUMBER}))(?!\s*[-+*/×]\s*\d)", text))
        found = found or list(re.finditer(rf"^\s*({_NUMBER})\s*[^\W\d]*\W*$", text, re.MULTILINE))
    if not found or _HEDGE.match(text, found[-1].end()):
        return None
    return f"{Decimal(re.sub('[$,]', '', found[-1][1])).normalize() + 0:f}"


def read_choice(reply: str, *, finished: bool = True) -> str | None:
    """The last stated letter, or one that opens a reply which does not go on to list the other options."""
    text = _plain(reply)
    found = list(_STATED_CHOICE.finditer(text))
    if not found and len(re.findall(r"^\s*\(?[A-H][).]", text, re.MULTILINE)) <= 1:
        found = list(filter(None, [_OPENING_CHOICE.match(text)]))
    return None if not found or _HEDGE.match(text, found[-1].end()) else found[-1][1].upper()


READERS = {"number": read_number, "choice": read_choice}


def _plain(reply: str) -> str:
    """What follows any thinking, without Markdown's emphasis."""
    if "<think>" in (answer := reply.rpartition("</think>")[2]):
        return ""
    return re.sub(r"\*\*|`|\\[()\[\]]", "", answer).replace("−", "-")
