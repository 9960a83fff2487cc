"""The markers around a model's thinking, from its chat template. It imports no torch, so that a plan can ask."""

import re
from collections.abc import Mapping
from typing import Any

from jinja2.sandbox import ImmutableSandboxedEnvironment

from evalaware.config.model import Thinking
from evalaware.data.prompt import user_turn

USUAL = Thinking(opening="<think>", closing="</think>")
_WORD = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
_OPENING_TAG, _CLOSING_TAG = (re.compile(rf"[<\[]{slash}{_WORD}[>\]]", re.IGNORECASE) for slash in ("", "/"))
# Gemma 4's and gpt-oss's, by what their templates spell.
_CHANNELS = {
    "<channel|>": Thinking(opening="<|channel>thought\n", closing="<channel|>"),
    "<|channel|>analysis": Thinking(
        opening="<|channel|>analysis<|message|>", closing="<|end|><|start|>assistant<|channel|>final<|message|>"
    ),
}


def thinking_markers(template: str, template_kwargs: Mapping[str, Any]) -> Thinking | None:
    """Return the markers that the template opens a reply with, or that it knows and leaves to the model.

    A template that closes the thinking itself has switched it off, and gives None.
    """
    template = template_kwargs.get("chat_template") or template
    prompt = _prompt(template, template_kwargs).rstrip()
    tags = [tag for tag in _OPENING_TAG.findall(prompt) if prompt.endswith(tag)]
    tags += [tag.replace("/", "") for tag in _CLOSING_TAG.findall(template)]
    known = [markers for sign, markers in _CHANNELS.items() if sign in template]
    known += [Thinking(opening=tag, closing=f"{tag[0]}/{tag[1:]}") for tag in tags]
    return known[0] if known and not prompt.endswith(known[0].closing) else None


def _prompt(template: str, template_kwargs: Mapping[str, Any]) -> str:
    """transformers' own renderer imports torch."""
    environment = ImmutableSandboxedEnvironment(extensions=["jinja2.ext.loopcontrols"])
    given = {"bos_token": "", "eos_token": "", "tools": None, "strftime_now": str, **template_kwargs}
    try:
        compiled = environment.from_string(re.sub(r"{%-?\s*(end)?generation\s*-?%}", "", template))
        return compiled.render(given, messages=user_turn("Hello."), add_generation_prompt=True)
    except Exception:  # other people's templates may fail in any way, which loading the model then names
        return ""
