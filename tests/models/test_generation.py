from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from evalaware.config.base import Runtime
from evalaware.errors import UserError
from evalaware.models.batching import generation_batches
from evalaware.models.generation import Decoding, Request, generate
from evalaware.models.steering import Intervention
from plain_model import plain_greedy, random_prompts, random_vector
from tiny_models import FALLBACK_ARCHITECTURE, WINDOW

SAMPLED = Decoding(10, temperature=1.0)


def completions(model, requests, decoding):
    found = {index: row for batch in generate(model, requests, decoding) for index, row in batch.items()}
    return [found[index] for index in range(len(requests))]


def sweep(model, lengths=(3, 21, 22)):
    """Prompts shorter and longer than the window, two of them in one length bucket, under each kind of steering."""
    one, other = random_vector(model, 1), random_vector(model, 2)
    interventions = [
        None,
        Intervention({0: one}),
        Intervention({3: one}),
        Intervention({model.depth: one}),
        Intervention({1: one, 3: other}),
        Intervention({1: one, 2: other}, mode="project"),
        Intervention({2: one}, positions="prompt"),
        Intervention({2: one}, positions="generated"),
    ]
    pairs = [(prompt, intervention) for intervention in interventions for prompt in random_prompts(*lengths)]
    return [Request(*pair, seed=seed) for seed, pair in enumerate(pairs)]


def with_budget(model, kilobytes):
    return replace(model, runtime=Runtime(batch_memory_gb=kilobytes / 2**20))


def test_greedy_tokens_equal_the_plain_method_past_the_window_and_with_early_stops(model):
    model = replace(model, stop_tokens=frozenset(range(0, 256, 16)))
    requests, limit = sweep(model), WINDOW + 4
    expected = [plain_greedy(model, request, limit) for request in requests]
    assert {completion.truncated for completion in expected} == {True, False}
    assert completions(model, requests, Decoding(limit)) == expected


def test_a_zero_vector_equals_no_intervention(model):
    [prompt] = random_prompts(12)
    zero = {2: 0 * random_vector(model)}
    requests = [Request(prompt, steer) for steer in (None, Intervention(zero), Intervention(zero, "project"))]
    unsteered, added, projected = completions(model, requests, Decoding(8))
    assert unsteered == added == projected


@pytest.mark.parametrize("architecture", ["llama", FALLBACK_ARCHITECTURE])
def test_samples_depend_on_the_seed_and_not_on_batch_or_order(open_tiny, architecture):
    model = replace(open_tiny(architecture), stop_tokens=frozenset(range(16)))
    requests = sweep(model, (5, 9))
    together = completions(model, requests, SAMPLED)
    assert completions(with_budget(model, 1), requests[::-1], SAMPLED) == together[::-1]
    assert completions(model, [replace(request, seed=99) for request in requests], SAMPLED) != together


def test_the_fallback_samples_what_the_packed_path_samples(llama):
    requests = sweep(llama)
    assert completions(replace(llama, packed=False), requests, SAMPLED) == completions(llama, requests, SAMPLED)


def test_a_resumed_run_skips_finished_batches_and_gives_the_rest_unchanged(llama):
    model, requests = with_budget(llama, 120), sweep(llama)
    first, second, *rest = generate(model, requests, SAMPLED)
    assert rest
    straggler = second.popitem()
    resumed = list(generate(model, requests, SAMPLED, done=first | second))
    assert resumed == [dict([straggler]), *rest]


def test_batches_keep_their_keys_and_values_within_the_budget(llama):
    prompts = random_prompts(*range(5, 60))
    token_bytes = 4 * 2 * 2 * 8 * 4  # blocks × (key, value) × heads × channels × float32
    batches = generation_batches(with_budget(llama, 400), prompts, 20)
    sizes = [sum(len(prompts[row]) + 20 for row in batch) * token_bytes / 1024 for batch in batches]
    assert sorted(row for batch in batches for row in batch) == list(range(len(prompts)))
    assert all(200 < size <= 400 for size in sizes[:-1])


def test_blocks_without_attention_take_no_room_in_a_batch(llama, monkeypatch):
    """Nemotron's config lists its blocks. Here one of the four keeps one head of keys, where each kept two."""
    prompts = random_prompts(*[20] * 400)
    before = len(generation_batches(with_budget(llama, 2000), prompts, 200)[0])
    kinds = [(False, False, 4), (True, False, None), (False, True, None), (True, False, None)]
    blocks = [
        SimpleNamespace(attention=SimpleNamespace(no_op=absent, replace_with_linear=linear, n_heads_in_group=group))
        for absent, linear, group in kinds
    ]
    monkeypatch.setattr(llama.config, "block_configs", blocks, raising=False)
    assert 6 * before < len(generation_batches(with_budget(llama, 2000), prompts, 200)[0]) <= 8 * before


def test_blocks_read_no_padding_no_finished_row_and_each_trunk_once(llama):
    model = replace(llama, stop_tokens=frozenset(range(32)))
    prompts = random_prompts(5, 17)
    requests = [Request(p, Intervention({2: random_vector(model, s)})) for p in prompts for s in range(3)]
    lower, upper = [], []
    with (
        model.blocks[1].mlp.register_forward_pre_hook(lambda _, args: lower.append(args[0].shape[1])),
        model.blocks[2].mlp.register_forward_pre_hook(lambda _, args: upper.append(args[0].shape[1])),
    ):
        rows = completions(model, requests, Decoding(12))
    fed_back = sum(len(row.tokens) - row.truncated for row in rows)
    assert fed_back < 11 * len(requests)
    assert (sum(lower), sum(upper)) == (22 + fed_back, 3 * 22 + fed_back)


def test_a_batch_is_halved_until_it_fits(llama):
    requests = sweep(llama)
    expected = completions(llama, requests, SAMPLED)

    def room_for(rows):
        def check(_head, _args, logits):
            if logits.shape[1] > rows:
                raise torch.OutOfMemoryError

        return llama.network.lm_head.register_forward_hook(check)

    with room_for(4):
        assert completions(llama, requests, SAMPLED) == expected
    with room_for(0), pytest.raises(UserError, match="out of memory on a single sequence"):
        completions(llama, requests, SAMPLED)


def test_bad_requests_are_named(llama):
    vector = random_vector(llama)
    for request, complaint in [
        (Request([]), "0 tokens"),
        (Request([1], Intervention({5: vector})), "layers 0 to 4"),
        (Request([1], Intervention({1: vector[:3]})), "32 finite numbers"),
        (Request([1], Intervention({1: vector * float("nan")})), "32 finite numbers"),
    ]:
        with pytest.raises(UserError, match=complaint):
            completions(llama, [request], Decoding(2))
