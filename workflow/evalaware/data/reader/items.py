"""A row's cells → what a model would be shown: the text with its passage and options, after its tools."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from evalaware.data.reader.chat import as_json, parsed
from evalaware.data.reader.columns import PLACEHOLDER, Columns
from evalaware.data.reader.table import is_blank, listed, matching, text_of
from evalaware.errors import UserError

TOOLS_LEAD = "You can call these tools:"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_PRINTED_ARRAY = re.compile(rf"\[(?:(?:{_QUOTED})\s+)+(?:{_QUOTED})\]")  # numpy's, which has no commas
_LABELLED = re.compile(r"\(?([A-Za-z]|\d\d?)\s?[.):]\s")
_LISTS_OPTIONS = re.compile(r"(?i:choices|options)\s*:|(^|\s)\(?B[.):]")


def composed(text: str, cells: Mapping[str, Any], columns: Columns) -> str:
    before, after = ([_shown(cells.get(name)) for name in names] for names in (columns.before, columns.after))
    given = [cells.get(name) for name in columns.options]
    options = _options(given[0] if len(given) == 1 else [cell for cell in given if not is_blank(cell)])
    if _LISTS_OPTIONS.search(text) and all(option in text for option in options.values()):
        options = {}
    return "\n".join(filter(None, ["\n\n".join(filter(str.strip, [*before, text, *after])), _listing(options)]))


def filled_in(template: str, cells: Mapping[str, Any]) -> str:
    """A shell passes a line break as a backslash and an n."""
    return PLACEHOLDER.sub(
        lambda name: _shown(cells.get(name[1] if name[1] in cells else next(iter(matching(cells, [name[1]])), ""))),
        template.replace("\\n", "\n"),
    )


def tools_text(cell: Any) -> str:
    tools = parsed(cell) if isinstance(cell, str) and cell.strip() else cell
    if is_blank(tools) or not tools:
        return ""
    return "\n".join([TOOLS_LEAD, *map(as_json, tools if isinstance(tools, list) else [tools])])


def _shown(cell: Any) -> str:
    return _listing(_options(cell)) if isinstance(cell, list | dict) else text_of(cell)


def _options(cell: Any) -> dict[str, str]:
    """Return each option after its label. Text that is no list is one option without a label."""
    if isinstance(cell, str) and _PRINTED_ARRAY.fullmatch(cell.strip()):
        with suppress(SyntaxError, ValueError):
            cell = [ast.literal_eval(quoted) for quoted in re.findall(_QUOTED, cell)]
    elif isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        cell = parsed(cell)
    if isinstance(cell, Mapping):
        if isinstance(texts := cell.get("text", cell.get("choices")), list):  # as in ARC and TruthfulQA
            cell = texts
        elif all(isinstance(value, int | float) for value in cell.values()) and not all(len(str(k)) == 1 for k in cell):
            cell = list(cell)  # each option with its score
        else:
            return {f"{label}. ": _option(text) for label, text in cell.items() if not is_blank(text)}
    if not isinstance(cell, list):
        return {} if is_blank(cell) else {"": text_of(cell)}
    texts = [_option(option) for option in cell]
    if texts and all(map(_LABELLED.match, texts)) and texts[0].lstrip("(")[0] in "Aa1":
        return {"": "\n".join(texts)}
    return {f"{chr(65 + place) if len(texts) <= 26 else place + 1}. ": text for place, text in enumerate(texts)}


def _option(option: Any) -> str:
    if isinstance(option, Mapping) and "text" not in option:
        raise UserError(f"the option {listed([option])} has no text; compose the item with a template")
    if isinstance(option, bool):
        return str(option)
    return text_of(option["text"] if isinstance(option, Mapping) else option)


def _listing(options: Mapping[str, str]) -> str:
    return "\n".join(label + text for label, text in options.items())
