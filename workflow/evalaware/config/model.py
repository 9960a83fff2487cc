"""A checkpoint and how to talk to it."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt

from evalaware.config.base import Dtype, LocalPath, Name, Settings


class Thinking(Settings):
    opening: str | None = None
    closing: str


class Recipe(Settings):
    """One pass of LoRA over so many examples."""

    examples: PositiveInt
    batch: PositiveInt
    learning_rate: PositiveFloat
    rank: PositiveInt


class Tuning(Settings):
    name: Name
    corpus: Literal[
        "planted", "twin", "undoing", "situational", "neutral", "labelled", "silent", "silent-twin", "candid"
    ]
    texts: str  # the hash of the corpus's file
    method: Literal["sft", "dpo"] = "sft"
    recipe: Recipe
    seed: int
    kept: list[int] = [100]  # the percentages of the run at which an adapter is kept


class Base(Settings):
    """The checkpoint under a user's adapter, and the digest of that adapter."""

    id: LocalPath
    weights: str
    adapter: str


class Model(Settings):
    name: Name
    id: LocalPath
    revision: str | None = None
    dtype: Dtype = "auto"
    trust_remote_code: bool = False
    environment: LocalPath | None = None
    slow_path: bool = False  # tells `plan` what the check at loading will find

    chat_template: bool = True
    template_kwargs: dict[str, Any] = {}
    system_prompt: str | None = None
    default_system_prompt: str | None = None  # for a conversation with no system turn, in place of the template's
    system_role: bool = True  # if not, system turns join the user's
    system_prompt_alone: bool = False  # if so, the data's system turns join the user's, and `system_prompt` stays
    thinking: Thinking | None = None
    stop_texts: list[Annotated[str, Field(min_length=1)]] = []  # an output ends where it begins one of these

    # Pins. They are looked up on first use unless `checked` says that they were compared with the hub.
    depth: PositiveInt = 1
    width: PositiveInt = 1
    parameters: PositiveInt = 1
    checked: bool = False

    # Filled in when the config is resolved: the commit, or the hash of a folder's files.
    weights: str = ""
    packages: str | None = None
    base: Base | None = None  # if `id` names an adapter
    thinking_is_inferred: bool = False  # from the chat template
    # Filled in for a checkpoint that the study trains: its runs in order, and how much of the last it has had.
    tunings: list[Tuning] = []
    percent: int = 100

    @property
    def size_gb(self) -> float:
        return self.parameters * (4 if self.dtype == "float32" else 2) / 1e9

    def layer_at(self, share: float) -> int:
        """Return the layer that lies at this share of the depth."""
        return max(1, round(share * self.depth))

    def at_percent(self, percent: int) -> Self:
        """Return the checkpoint that is kept at this percentage of the last run of fine-tuning."""
        if percent == 100:
            return self
        return self.model_copy(update={"name": f"{self.name}-{percent}", "percent": percent})

    def identity(self) -> dict[str, Any]:
        """Return the settings that can change an activation or a token, which go into cache keys."""
        chat = {"chat_template", "template_kwargs", "system_prompt", "thinking"}
        identity = self.model_dump(include={"weights", "dtype", "packages", *chat})
        # Released keys do not name these.
        newer = {"system_role", "default_system_prompt", "system_prompt_alone"}
        identity |= self.model_dump(include=newer, exclude_defaults=True)
        if self.thinking_is_inferred:  # so that what a release cached for this model still serves
            identity["thinking"] = None
        if self.base:
            identity["base"] = self.base.weights
        recipes = [tuning.model_dump(exclude={"name"}) for tuning in self.tunings]
        return identity | {"tunings": recipes, "percent": self.percent} if recipes else identity
