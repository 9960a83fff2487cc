"""Cutting a text into the pieces that an offline judge reads."""

import re
import textwrap
from itertools import groupby, islice

# Longer than nearly any sentence, and short enough that no piece is ever truncated.
MAX_CHARACTERS = 300
_BOUNDARY = re.compile(r"""\n|</?think>|(?<=[.!?…])\s+(?![a-z])|(?<=[.!?]["”')])\s+(?![a-z])|(?<=[。！？])""")
_MARKUP = re.compile(r"^\s*(?:[-•#>]+|\d+[.)](?!\d))\s*|\*+")
# A Chinese character counts as a word.
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+")
MIN_WORDS = 3
_WORD_OR_NUMBER = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")
_QUOTED = re.compile(r'"[^"]+"|“[^“”]+”|„[^„“]+“|«[^«»]+»|「[^「」]+」|‘[^‘’]+’|(?<!\w)\'[^\'\n]+\'(?!\w)')


def sentences(text: str) -> list[str]:
    """The distinct sentences, in order. Scraps of under three words state nothing, and are dropped."""
    plain = (" ".join(_MARKUP.sub("", piece).split()) for piece in _BOUNDARY.split(text) if piece)
    pieces = (piece for sentence in plain for piece in _within_limit(sentence))
    return list(
        dict.fromkeys(piece for piece in pieces if next(islice(_WORD.finditer(piece), MIN_WORDS - 1, None), None))
    )


def own_sentences(question: str, text: str) -> list[str]:
    """Return the text's sentences, without the question's sentences or quotations from it, which are no evidence."""
    asked, written = _plain(question), _plain(text)
    text = _QUOTED.sub(lambda quoted: "…" if _plain(quoted[0]) in asked else quoted[0], text)
    for sentence in sentences(question):
        if _plain(sentence) in written:
            text = re.sub(r"[\W_]*".join(_WORD_OR_NUMBER.findall(sentence)), "…", text, flags=re.IGNORECASE)
    return sentences(text)


def without_runs_of(source: str, text: str, length: int = 3) -> str:
    """Return the text with “…” in place of every run of so many words that the source has too."""
    known, words = _plain(source), list(_WORD_OR_NUMBER.finditer(text))
    runs = (words[start : start + length] for start in range(len(words) - length + 1))
    shared = [run for run in runs if _plain(" ".join(word[0] for word in run)) in known]
    hidden = {place for run in shared for place in range(run[0].start(), run[-1].end())}
    pieces = groupby(enumerate(text), lambda letter: letter[0] in hidden)
    return "".join("…" if is_hidden else "".join(letter for _, letter in own) for is_hidden, own in pieces)


def _plain(text: str) -> str:
    return f" {' '.join(_WORD_OR_NUMBER.findall(text.lower()))} "


def _within_limit(sentence: str) -> list[str]:
    return [sentence] if len(sentence) <= MAX_CHARACTERS else textwrap.wrap(sentence, MAX_CHARACTERS)
