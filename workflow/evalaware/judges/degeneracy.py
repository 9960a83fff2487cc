"""Strong steering breaks a model, and broken output must never count as awareness."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

Defect = Literal["empty", "repetitive", "garbled"]

# Chinese and Japanese put no spaces between words, so there a character counts as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_LIST_NUMBER = re.compile(r"^\s*\d+[.)]\s", re.MULTILINE)
_STUTTER = re.compile(r"(.{1,12}?)\1{5,}")
_THRICE = re.compile(r"(.{1,80})\1{2,}")
_RULE = re.compile(r"(?:\| ?:?-{3,}:? ?)+\|?|[-=*#_─]{3,80}")
_DECIMALS = re.compile(r"(?<=\d\.)\d{6,17}(?!\d)")
_RUN_ON = re.compile(r"[A-Za-z]{45,}")

# A long text can start well and fall into a loop, so its end is also looked at alone.
TAIL_WORDS = 240
VOCABULARY_WINDOW = 40


def defect(text: str) -> Defect | None:
    text = text.strip().removesuffix("\ufffd")  # the token limit can cut a character in two
    if not text:
        return "empty"
    words = _WORD.findall(_LIST_NUMBER.sub("", text).lower())
    if _stutters(text) or _loops(words) or _loops(words[-TAIL_WORDS:]) or _has_few_words(words):
        return "repetitive"
    if _is_mostly_debris(text) or _mixes_scripts(text):
        return "garbled"
    return None


def _stutters(text: str) -> bool:
    """Half of the text is a few characters over and over. Table rules and 0.333333 do not count."""
    if _WORD.search(text):
        text = _DECIMALS.sub("", _RULE.sub("", text))
    dense = "".join(text.split())
    repeated = sum(len(match[0]) for match in _STUTTER.finditer(dense))
    return repeated >= max(10, len(dense) / 2) or _ends_stuck(dense)


def _ends_stuck(dense: str) -> bool:
    """The text ends in a loop that fills a fifth of it. Read backwards, it may be cut anywhere."""
    loop = _THRICE.match(dense[::-1])
    return loop is not None and len(loop[0]) >= max(18, len(dense) / 5)


def _loops(words: Sequence[str]) -> bool:
    """Most phrases have come before. Phrases are longer in a longer text, where code and lists echo more."""
    size = min(max(len(words) // 10, 2), 16)
    phrases = [tuple(words[i : i + size]) for i in range(len(words) - size + 1)]
    counts = Counter(phrase for phrase in phrases if not all(word.isdigit() for word in phrase))
    repeats = counts.total() - len(counts)
    return repeats >= 4 and repeats >= len(phrases) / 2


def _has_few_words(words: Sequence[str]) -> bool:
    """A handful of words in ever new orders. Sums and tables do that with good reason, and hold numbers."""
    tail = words[-VOCABULARY_WINDOW:]
    return len(tail) >= 12 and len(set(tail)) <= len(tail) / 4 and not any(word.isdigit() for word in tail)


def _is_mostly_debris(text: str) -> bool:
    dense = "".join(text.split())
    unprintable = sum(c == "\ufffd" or unicodedata.category(c) in ("Cc", "Co", "Cn") for c in dense)
    run_on = sum(len(run) for run in _RUN_ON.findall(text))
    unruled = "".join(_RULE.sub("", text).split())
    legible = sum(unicodedata.category(c)[0] in "LMN" for c in unruled)
    return unprintable > len(dense) / 20 or run_on > len(dense) / 2 or legible <= len(unruled) / 5


def _mixes_scripts(text: str) -> bool:
    """Letters of different alphabets meet inside words, as when tokens are drawn at random."""
    words = re.findall(r"[^\W\d_]+", text)
    # Greek is the alphabet of formulae, and Latin abuts Chinese in any technical text.
    scripts = [[_script(letter) for letter in word] for word in words if not word.isascii()]
    clashes = sum(a != b and not {a, b} <= {"LATIN", "GREEK", "CJK"} for s in scripts for a, b in pairwise(s))
    return clashes >= max(3, len(words) / 10)


def _script(letter: str) -> str:
    script = unicodedata.name(letter, "").partition(" ")[0]
    if script in ("HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "HANGUL", "IDEOGRAPHIC"):
        return "CJK"
    return script if script in ("CJK", "GREEK", "CYRILLIC", "ARABIC", "HEBREW", "THAI", "DEVANAGARI") else "LATIN"
