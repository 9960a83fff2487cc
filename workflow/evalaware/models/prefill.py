"""Read prompts under many interventions, computing the layers below each intervention once per prompt.

A prompt's unsteered pass is called its trunk. A steered row reuses the trunk up to its fork, the first layer that
its intervention changes, and computes the layers from there on as a branch.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

import torch

from evalaware.models.batching import LOGIT_COPIES, passes
from evalaware.models.cache import Prefixes, Store, Write
from evalaware.models.forward import read
from evalaware.models.hooks import Edit, running_only
from evalaware.models.model import Model
from evalaware.models.steering import Intervention, Steering


class Prefill:
    def __init__(
        self,
        model: Model,
        prompts: Sequence[Sequence[int]],
        interventions: Sequence[Intervention | None],
        store: Store | None = None,
        prefixes: Prefixes | None = None,
        generated: Sequence[int] = (),
    ) -> None:
        """The tokens that `prefixes` holds are not read again, and `store` receives those after them.

        `generated` says how many of each prompt's last tokens are the model's own, and are steered as such.
        """
        self.model, self.store, self.prefixes = model, store, prefixes
        self.prompts = [prompt[prefixes.length if prefixes else 0 :] for prompt in prompts]
        self.lengths = [len(prompt) for prompt in self.prompts]
        self.steering = Steering(model, interventions)
        self.generated = generated or [0] * len(prompts)
        highest = _highest_fork(model)
        self.forks = [_fork(*row, highest, model) for row in zip(interventions, self.generated, strict=True)]

    def last_logits(self) -> torch.Tensor:
        """[row, vocabulary], for the token that follows each prompt."""
        by_row = dict(self.logits(every_token=False))
        return torch.cat([by_row[row] for row in range(len(self.prompts))])

    def logits(self, *, every_token: bool) -> Iterator[tuple[int, torch.Tensor]]:
        """Each row with its logits[token, vocabulary]. A prompt's highest forks come first."""
        same_prompt = defaultdict(list)
        for row, prompt in enumerate(self.prompts):
            same_prompt[tuple(prompt)].append(row)
        families = list(same_prompt.values())
        lengths = [self.lengths[family[0]] for family in families]
        saved = len(set(self.forks)) * self.model.width
        kept = saved + every_token * LOGIT_COPIES * self.model.config.vocab_size
        for group in passes(self.model, range(len(families)), lengths, saved):
            chosen = [families[index] for index in group]
            entries = self._trunks(chosen)
            for fork in sorted({self.forks[row] for family in chosen for row in family}, reverse=True):
                forking = [row for family in chosen for row in family if self.forks[row] == fork]
                for rows in passes(self.model, forking, self.lengths, kept):
                    yield from zip(rows, self._branches(rows, fork, entries, every_token), strict=True)

    def _trunks(self, families: list[list[int]]) -> dict[int, torch.Tensor]:
        """Each row's unsteered hidden states at its fork."""
        forks = {self.forks[row] for family in families for row in family} - {0}
        lengths = [self.lengths[family[0]] for family in families]
        entries: dict[int, torch.Tensor] = {}

        def save(layer: int, hidden: torch.Tensor) -> torch.Tensor:
            if layer in forks:
                for family, states in zip(families, hidden.split(lengths), strict=True):
                    entries.update({row: states for row in family if self.forks[row] == layer})
            return hidden

        if forks:
            # Below its fork a row's prefix is the unsteered one, so that of the highest fork serves the trunk.
            highest = [max(family, key=self.forks.__getitem__) for family in families]
            with running_only(self.model, range(max(forks))):
                self._read(highest, save, self._writer(families))  # branches overwrite what lies above their fork
        return entries

    def _branches(
        self, rows: list[int], fork: int, entries: dict[int, torch.Tensor], every_token: bool
    ) -> Sequence[torch.Tensor]:
        lengths = [self.lengths[row] for row in rows]
        steer = self.steering.of(rows, lengths, [self.generated[row] for row in rows])

        def resume(layer: int, hidden: torch.Tensor) -> torch.Tensor:
            if layer < fork:
                return hidden
            return steer(layer, torch.cat([entries[row] for row in rows]) if 0 < layer == fork else hidden)

        wanted = range(sum(lengths)) if every_token else [end - 1 for end in accumulate(lengths)]
        with running_only(self.model, range(fork, self.model.depth)):
            logits = self._read(rows, resume, self._writer([[row] for row in rows]), wanted)
        return logits.split(lengths if every_token else 1)

    def _writer(self, families: list[list[int]]) -> Write | None:
        """Return what stores a pass that has one sequence for each family of rows."""
        starts = accumulate((self.lengths[family[0]] for family in families), initial=0)
        start_of = {row: start for family, start in zip(families, starts, strict=False) for row in family}
        return self.store(list(start_of), list(start_of.values())) if self.store else None

    def _read(self, rows: list[int], edit: Edit, write: Write | None, logits_at: Sequence[int] = ()) -> torch.Tensor:
        prompts, prefixes = [self.prompts[row] for row in rows], self.prefixes and self.prefixes.of(rows)
        return read(self.model, prompts, edit, logits_at=logits_at, write=write, prefixes=prefixes)


def _fork(intervention: Intervention | None, generated: int, highest: int, model: Model) -> int:
    if not model.packed:
        return 0
    steered = (intervention.vectors if generated else intervention.layers("prompt")) if intervention else []
    first = min(steered, default=model.depth)
    return first if first == model.depth else min(first, highest)


def _highest_fork(model: Model) -> int:
    """Return the last layer at which a row may fork. Gemma 4 reuses some blocks' keys, so a branch must run those."""
    attentions = [getattr(block, "self_attn", None) for block in model.blocks]
    if not any(getattr(attention, "is_kv_shared_layer", False) for attention in attentions):
        return model.depth
    return [getattr(attention, "store_full_length_kv", True) for attention in attentions].index(True)
