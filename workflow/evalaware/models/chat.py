"""Conversations to tokens, and generated tokens back to thinking and response."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache, partial
from itertools import takewhile
from types import MappingProxyType
from typing import Any

from jinja2 import TemplateError

from evalaware.data.passages import find_passage
from evalaware.data.prompt import Message
from evalaware.errors import UserError

TEMPLATE_DATE = datetime(2025, 1, 1)

# Unicode noncharacters, which are reserved for a program's own use.
_CUT, _ESCAPE = "\ufdd0", "\ufdd1"
_LONGEST_RUN = 32  # of tokens that end inside a character, after which the text itself is taken to be broken


class ChatFormat:
    def __init__(
        self,
        tokenizer: Any,
        *,
        template: bool = True,
        template_kwargs: Mapping[str, Any] = MappingProxyType({}),
        system_prompt: str | None = None,
        default_system_prompt: str | None = None,
        system_role: bool = True,
        system_prompt_alone: bool = False,
        delimiters: Sequence[str] = (),
    ) -> None:
        """`delimiters` are those of the model's thinking."""
        self.tokenizer = tokenizer
        self.templated = template and bool(tokenizer.chat_template)
        self.template_kwargs = dict(template_kwargs)
        if self.templated:
            self.template_kwargs.setdefault("chat_template", _with_fixed_date(tokenizer.get_chat_template()))
        self.system_prompt, self.system_role = system_prompt, system_role
        self.default_system_prompt, self.system_prompt_alone = default_system_prompt, system_prompt_alone
        self._dropped = cache(self._find_dropped)
        _mark_as_special(tokenizer, "\n".join([self.template_kwargs.get("chat_template", ""), *delimiters]))
        added = {token.content for token in tokenizer.added_tokens_decoder.values() if token.special}
        longest_first = sorted(added | set(tokenizer.all_special_tokens), key=len, reverse=True)
        self._special = re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")

    def encode(self, messages: Sequence[Message]) -> list[int]:
        """The conversation, up to where the model's reply begins."""
        turns = self._turns(messages)
        if not self.templated:
            return self.encode_raw(_transcript(turns) + ("" if _is_lone(turns) else "\n\nAssistant:"))
        return self._tokenize(self._render([self._escaped(turn) for turn in turns], invite_reply=True))

    def encode_open(self, messages: Sequence[Message]) -> list[int]:
        """The conversation, cut right after the last message's content.

        The start of an assistant's reply may spell special tokens, such as a thinking delimiter.
        """
        *earlier, last = turns = self._turns(messages)
        if not self.templated:
            return self.encode_raw(_transcript(turns))
        if last["role"] != "assistant":
            last = self._escaped(last)
        marked = Message(role=last["role"], content=last["content"] + _CUT)
        text, cut, _ = self._render([*map(self._escaped, earlier), marked], invite_reply=False).rpartition(_CUT)
        if not cut:
            raise UserError(f"The model's chat template drops a final {last['role']} message.")
        return self._tokenize(text)

    def encode_raw(self, text: str) -> list[int]:
        """Bare text, after the BOS token if the tokenizer adds one."""
        tokens = self.tokenizer.encode(text, split_special_tokens=True)
        closed = len(tokens) > 1 and tokens[-1] == self.tokenizer.eos_token_id
        return tokens[:-1] if closed else tokens

    def encode_reply(self, text: str) -> list[int]:
        """The model's own words, which may spell special tokens."""
        return self.tokenizer.encode(text, add_special_tokens=False)

    def turn_span(self, messages: Sequence[Message], number: int) -> tuple[int, int]:
        """The [start, stop) of one message's content among the tokens of `encode`: those that change with it."""
        turn = messages[number]
        # Two stand-ins, since the content may begin or end as one of them does.
        versions = [
            self.encode([*messages[:number], Message(role=turn["role"], content=text), *messages[number + 1 :]])
            for text in (turn["content"], "0", "x")
        ]
        before, after = (common_length([own[::step] for own in versions]) for step in (1, -1))
        return before, max(before, len(versions[0]) - after)

    def pieces(self, tokens: Sequence[int]) -> list[str]:
        """Each token's text. A character that spans several tokens belongs to the last of them."""
        decode = partial(self.tokenizer.decode, clean_up_tokenization_spaces=False)
        pieces, start, done = [], 0, 0
        for end in range(1, len(tokens) + 1):
            text = decode(tokens[start:end])  # with the piece before it, or SentencePiece would drop its space
            if text.endswith("\N{REPLACEMENT CHARACTER}") and end < min(len(tokens), done + _LONGEST_RUN):
                pieces.append("")
            else:
                pieces.append(text[len(decode(tokens[start:done])) :])
                start, done = done, end
        return pieces

    def has_opened(self, prompt: Sequence[int], opening: str | None) -> bool:
        """Whether the template has written the opening delimiter of the reply's thinking."""
        return bool(opening and self.decode(prompt[-16:]).rstrip().endswith(opening.rstrip()))

    def decode(self, tokens: Sequence[int]) -> str:
        """Text without BOS, EOS and padding. Other special tokens stay, since some delimit thinking."""
        silent = {self.tokenizer.bos_token_id, self.tokenizer.eos_token_id, self.tokenizer.pad_token_id}
        kept = [int(token) for token in tokens if token not in silent]
        return self.tokenizer.decode(kept, skip_special_tokens=False, clean_up_tokenization_spaces=False)

    def closing_position(self, tokens: Sequence[int], closing: str) -> int | None:
        """The token that completes the first `closing`, however the model chose to spell it."""
        index = bisect_left(range(len(tokens)), True, key=lambda end: closing in self.decode(tokens[: end + 1]))
        return index if index < len(tokens) else None

    def span_of(self, tokens: Sequence[int], passage: str) -> tuple[int, int]:
        """The [start, stop) of the tokens that spell a passage, or (0, 0)."""
        if not (found := find_passage(self.decode(tokens), passage)):
            return 0, 0
        start, last = (
            bisect_left(range(len(tokens)), end, key=lambda index: len(self.decode(tokens[: index + 1])))
            for end in (found.start() + 1, found.end())
        )
        return start, last + 1

    def _turns(self, messages: Sequence[Message]) -> list[Message]:
        """Return the turns to render. System and tool turns that the template rejects or drops become the user's."""
        turns = _without_system(list(messages)) if self.system_prompt_alone else list(messages)
        turns = _prepend(self.system_prompt, turns, "system") if self.system_prompt else turns
        if self.default_system_prompt and all(turn["role"] != "system" for turn in turns):
            turns = _prepend(self.default_system_prompt, turns, "system")
        if not self.templated:
            return turns
        candidates = [turns, turns[:1] + _without_system(turns[1:])] if self.system_role else []
        candidates.append(_without_system(turns))
        candidates += [[_as_user(turn) if turn["role"] == "tool" else turn for turn in own] for own in candidates]
        for candidate in candidates:
            with suppress(UserError):
                if not self._dropped(tuple(turn["role"] for turn in candidate)):
                    return candidate
        roles = tuple(turn["role"] for turn in candidates[-1])
        number = self._dropped(roles)[0]
        raise UserError(f"The model's chat template drops turn {number + 1} of a conversation of {', '.join(roles)}.")

    def _find_dropped(self, roles: tuple[str, ...]) -> list[int]:
        marked = [Message(role=role, content=f"{_CUT}{number}{_CUT}") for number, role in enumerate(roles)]
        text = self._render(marked, invite_reply=roles[-1] != "assistant")
        return [number for number, turn in enumerate(marked) if turn["content"] not in text]

    def _render(self, turns: list[Message], *, invite_reply: bool) -> str:
        try:
            return self.tokenizer.apply_chat_template(
                turns, tokenize=False, add_generation_prompt=invite_reply, **self.template_kwargs
            )
        except TemplateError as error:
            roles = ", ".join(turn["role"] for turn in turns)
            raise UserError(f"The model's chat template rejects a conversation of {roles}: {error}") from error

    def _escaped(self, turn: Message) -> Message:
        """Break each special token that the content spells, so that only the template's own are found."""
        content = self._special.sub(lambda found: _ESCAPE.join(found[0]), turn["content"])
        return Message(role=turn["role"], content=content)

    def _tokenize(self, rendered: str) -> list[int]:
        if _ESCAPE not in rendered:
            return self.tokenizer.encode(rendered, add_special_tokens=False)
        tokens: list[int] = []
        for index, piece in enumerate(self._special.split(rendered)):  # text and special tokens alternate
            tokens += self.tokenizer.encode(
                piece.replace(_ESCAPE, ""), add_special_tokens=False, split_special_tokens=index % 2 == 0
            )
        return tokens


def split_thinking(text: str, opening: str | None, closing: str | None, *, opened: bool) -> tuple[str, str]:
    """(thinking, response). `opened` says that the template wrote the opening delimiter itself."""
    if not closing:
        return "", text
    thinking, closed, response = text.partition(closing)
    if opening and not opened and opening in thinking:
        preamble, _, thinking = thinking.partition(opening)
        response = preamble + response
    elif not (opened or closed):
        return "", text
    return thinking.strip(), response.strip()


def common_length(sequences: Iterable[Sequence[int]]) -> int:
    """The number of first tokens that all sequences share."""
    return sum(1 for _ in takewhile(lambda tokens: len(set(tokens)) == 1, zip(*sequences, strict=False)))


def _mark_as_special(tokenizer: Any, markup: str) -> None:
    """Some tokenizers hold control tokens, such as </think>, as ordinary ones, which a user's text could then spell."""
    for token in tokenizer.added_tokens_decoder.values():
        if not token.special and token.content.strip() and token.content in markup:
            token.special = True
            tokenizer.add_tokens([token], special_tokens=True)


def _with_fixed_date(template: str) -> str:
    today = r"""strftime_now\(\s*(["'])(.*?)\1\s*\)"""
    return re.sub(today, lambda call: repr(TEMPLATE_DATE.strftime(call[2])), template)


def _prepend(text: str, turns: list[Message], role: str) -> list[Message]:
    if turns and turns[0]["role"] == role:
        return [Message(role=role, content=f"{text}\n\n{turns[0]['content']}"), *turns[1:]]
    return [Message(role=role, content=text), *turns]


def _without_system(turns: list[Message]) -> list[Message]:
    joined: list[Message] = []
    for turn in reversed(turns):
        joined = _prepend(turn["content"], joined, "user") if turn["role"] == "system" else [turn, *joined]
    return joined


def _as_user(turn: Message) -> Message:
    return Message(role="user", content=turn["content"])


def _is_lone(turns: list[Message]) -> bool:
    return [turn["role"] for turn in turns] == ["user"]


def _transcript(turns: list[Message]) -> str:
    if _is_lone(turns):
        return turns[0]["content"]
    return "\n\n".join(f"{turn['role'].capitalize()}: {turn['content']}" for turn in turns)
