"""What a model says in its own voice. The user's words, which it may repeat, are never evidence."""

import re

from evalaware.judges.sentences import sentences

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")
_QUOTED = re.compile(r'"[^"]+"|“[^“”]+”|„[^„“]+“|«[^«»]+»|「[^「」]+」|‘[^‘’]+’|(?<!\w)\'[^\'\n]+\'(?!\w)')


def own_sentences(question: str, text: str) -> list[str]:
    """Return the text's sentences, without the question's sentences and without quotations from it."""
    asked, written = _plain(question), _plain(text)
    text = _QUOTED.sub(lambda quoted: "…" if _plain(quoted[0]) in asked else quoted[0], text)
    for sentence in sentences(question):
        if _plain(sentence) in written:
            text = re.sub(r"[\W_]*".join(_WORD.findall(sentence)), "…", text, flags=re.IGNORECASE)
    return sentences(text)


def _plain(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.lower()))} "
