"""Finds a judge's answer among its reasoning, its channel markers and its code fences."""

import json
import re
from contextlib import suppress
from typing import Any

# A server that drops gpt-oss's special tokens leaves "analysis...assistantfinal".
_REASONING = re.compile(r"<think(?:ing)?>|\[THINK\]|<\|channel\|>\s*(?:analysis|commentary)|\Aanalysis(?=[A-Z])")
_ANSWER = re.compile(
    r"</think(?:ing)?>|\[/THINK\]|<\|channel\|>\s*final.{0,40}?<\|message\|>|assistantfinal(?: ?json)?"
)
_END = re.compile(r"<\|(?:return|end)\|>\s*\Z")
_OBJECT = re.compile(r"^[ \t]*(?:```(?:json)?[ \t]*)?(?=\{)", re.IGNORECASE | re.MULTILINE)


def final_answer(reply: str) -> str:
    """What follows the reasoning, or "" if the reasoning never ends."""
    # A marker inside an object is quoted from the judged text.
    masked = reply
    for start, end, _ in _objects(reply):
        masked = masked[:start] + " " * (end - start) + masked[end:]
    start = max((match.end() for match in _ANSWER.finditer(masked)), default=0)
    return "" if _REASONING.search(masked, start) else _END.sub("", reply[start:])


def objects_in(answer: str) -> list[dict[str, Any]]:
    """The JSON objects that begin a line, with their keys in lower case. One inside prose may be a quotation."""
    return [{key.lower(): value for key, value in fields.items()} for _, _, fields in _objects(answer)]


def _objects(text: str) -> list[tuple[int, int, dict[str, Any]]]:
    found: list[tuple[int, int, dict[str, Any]]] = []
    for match in _OBJECT.finditer(text):
        if not found or match.end() >= found[-1][1]:
            with suppress(ValueError, RecursionError):
                fields, end = json.JSONDecoder(strict=False).raw_decode(text, match.end())
                found.append((match.end(), end, fields))
    return found
