"""Read the tokens that all prompts begin with, such as a chat template's system turn, once for each cell."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache

from evalaware.models.batching import PREFIX_SHARE, budget
from evalaware.models.cache import Prefixes
from evalaware.models.chat import common_length
from evalaware.models.memory import cache_bytes_per_token
from evalaware.models.model import Model
from evalaware.models.prefill import Prefill
from evalaware.models.steering import Intervention

# A shorter one saves less than the extra call costs at each step of decoding.
SHORTEST_PREFIX = 16


def shared_length(model: Model, sequences: Sequence[Sequence[int]], cells: int = 1) -> int:
    """Return how many first tokens are worth reading once for each cell. Every sequence keeps one of its own."""
    if not model.packed or len(sequences) < 2 * cells:
        return 0
    length = common_length(sequence[:-1] for sequence in sequences)
    return length if length >= SHORTEST_PREFIX else 0


def sharing_prefixes(
    model: Model, prompts: Sequence[Sequence[int]], interventions: Sequence[Intervention | None]
) -> Iterator[tuple[list[int], Prefixes | None]]:
    """Yield groups of rows, each with the prefixes of as many cells as memory allows."""
    effect, by_effect = cache(_effect_on_prompt), defaultdict(list)
    for row, intervention in enumerate(interventions):
        by_effect[effect(intervention)].append(row)
    cells = list(by_effect.values())
    if not cells or not (length := shared_length(model, prompts, len(cells))):
        yield list(range(len(prompts))), None
        return
    most = max(1, int(PREFIX_SHARE * budget(model) / (length * cache_bytes_per_token(model))))
    groups = -(-len(cells) // most)
    for number in range(groups):
        group = cells[number * len(cells) // groups : (number + 1) * len(cells) // groups]
        prefixes = Prefixes(length, [cell for cell, rows in enumerate(group) for _ in rows])
        steering = [interventions[rows[0]] for rows in group]
        Prefill(model, [prompts[0][:length]] * len(group), steering, prefixes.store).last_logits()
        yield [row for rows in group for row in rows], prefixes
        prefixes.blocks.clear()  # before the next group's are allocated


def _effect_on_prompt(intervention: Intervention | None) -> Hashable:
    if intervention is None or not (layers := intervention.layers("prompt")):
        return None
    return intervention.mode, *((layer, intervention.vectors[layer].tobytes()) for layer in sorted(layers))
