"""Conversations → tokens → the residual stream at one of a study's readouts."""

from collections.abc import Iterator, Sequence

from numpy.typing import NDArray

from evalaware.api.conversations import Conversation
from evalaware.api.model import LanguageModel
from evalaware.config.model import Thinking
from evalaware.errors import UserError
from evalaware.models.capture import Reading, capture
from evalaware.models.thinking_markers import USUAL
from evalaware.steps.capture import CAPTURE_ROWS, READOUTS, readout_spans
from evalaware.steps.computation import chunks
from evalaware.type_checks import check_choice


def markers_of(model: LanguageModel) -> Thinking:
    """A model that does not think may still read another's trace."""
    return model._settings.thinking or USUAL


def encoded(model: LanguageModel, chat: Conversation, *, with_reply: bool) -> tuple[list[int], list[int]]:
    """Return the tokens of the prompt, and those of the reply as the model would have written it."""
    form, markers = model._loaded.chat, markers_of(model)
    prompt, text, opening = form.encode(chat.messages), chat.reply, markers.opening or ""
    if not with_reply or text is None:
        return prompt, []
    if not chat.is_verbatim:
        if thought := chat.reasoning[-1]:
            gap = "\n" if markers == USUAL else ""
            text = f"{opening}{gap}{thought}{gap}{markers.closing}{2 * gap}{text}"
        if form.has_opened(prompt, opening):
            if text.lstrip().startswith(opening):  # the template has written it, and maybe a line break
                text = text.lstrip().removeprefix(opening).removeprefix(form.decode(prompt).rpartition(opening)[2])
            elif markers.closing not in text:
                text = markers.closing + text
        elif not form.templated and not text[:1].isspace():
            text = f" {text}"
    return prompt, form.encode_reply(text)


def check_room(model: LanguageModel, sequences: Sequence[Sequence[int]], room: int = 0, *, first: int = 0) -> None:
    limit = max(0, model._loaded.model.context_length - room)
    for number, tokens in enumerate(sequences, first):
        if len(tokens) > limit:
            raise UserError(f"Prompt {number} has {len(tokens)} tokens, and {model.id} has room for {limit}.")


def chosen_readout(readout: str | None, chats: Sequence[Conversation]) -> str:
    """Return the readout, which by default is the mean over the reply for traces, and else the prompt's last token."""
    if readout is not None:
        check_choice("readout", readout, READOUTS)
        return readout
    if 0 < (replies := sum(chat.reply is not None for chat in chats)) < len(chats):
        raise UserError(
            f"{replies} of the {len(chats)} conversations end with a reply. Leave out the others, or read the prompts "
            'alone with readout="prompt-last".'
        )
    return "response-mean" if replies else "prompt-last"


def reads_reply(readout: str) -> bool:
    return not readout.startswith("prompt")


def readings(model: LanguageModel, chats: Sequence[Conversation], readout: str, *, gaps: bool = False) -> list[Reading]:
    """Return what to read of each conversation. With `gaps`, some may lack the readout, and will hold NaN."""
    found, closing = [], markers_of(model).closing
    for chat in chats:
        prompt, reply = encoded(model, chat, with_reply=reads_reply(readout))
        closed = model._loaded.chat.closing_position(reply, closing) if readout == "think-close" else None
        tokens, spans = readout_spans(prompt, reply, closed)
        start, stop = spans.get(readout, (0, 0))
        found.append(Reading(tokens[:stop] or prompt[:1], {readout: (start, stop)}))
    check_room(model, [reading.tokens for reading in found])
    lacking = [number for number, reading in enumerate(found) if reading.spans[readout] == (0, 0)]
    if lacking and (not gaps or len(lacking) == len(found)):
        needed = f"a reply whose thinking ends with {closing}" if readout == "think-close" else "a reply"
        raise UserError(f"The readout {readout} needs {needed}, and conversation {lacking[0]} has none.")
    return found


def states(model: LanguageModel, read: Sequence[Reading], layer: int | None = None) -> Iterator[NDArray]:
    """Yield [reading, layer, width] for a few readings at a time, each of which has one span."""
    for shard in chunks(read, CAPTURE_ROWS):
        yield from capture(model._loaded.model, shard, layer=layer).vectors.values()
