import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise, takewhile
from types import SimpleNamespace

import pytest
import torch

from evalaware.config.base import Runtime
from evalaware.errors import UserError
from evalaware.models import paged_attention
from evalaware.models.batching import whole_batches
from evalaware.models.cache import KeyValueCache
from evalaware.models.loading import load_model
from evalaware.models.memory import cache_bytes_per_token
from evalaware.models.refilling import RefillingBatch
from evalaware.models.requests import Completion, Decoding, Request
from evalaware.models.steering import Intervention
from evalaware.progress import ACTIVITY
from plain_model import completions, is_plain_greedy, random_prompts, random_vector
from tiny_models import FALLBACK_ARCHITECTURE, WINDOW

SAMPLED = Decoding(10, temperature=1.0)
TOKEN_BYTES = 4 * 2 * 2 * 8 * 4  # of the tiny Llama: blocks × (key, value) × heads × channels × float32


def sweep(model, lengths=(3, 21, 22), shared=0):
    """Prompts shorter and longer than the window, under each kind of steering."""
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
    prompts = random_prompts(*lengths, shared=shared)
    pairs = [(prompt, intervention) for intervention in interventions for prompt in prompts]
    return [Request(*pair, seed=seed) for seed, pair in enumerate(pairs)]


def with_budget(model, kilobytes):
    return replace(model, batch_memory_gb=kilobytes / 2**20)


@pytest.mark.parametrize("shared", [0, 17])
def test_greedy_tokens_equal_the_plain_method_past_the_window_and_with_early_stops(model, shared):
    requests, limit = sweep(model, (1, 5, 22) if shared else (3, 21, 22), shared), WINDOW + 4
    whole = [row.tokens for row in completions(replace(model, stop_tokens=frozenset()), requests, Decoding(limit))]
    for request, tokens in zip(requests, whole, strict=True):
        assert len(tokens) == limit and is_plain_greedy(model, request, tokens)
    stops = frozenset(sorted({token for tokens in whole for token in tokens} - set(whole[0]))[::4])
    model = replace(model, stop_tokens=stops)
    cut = [list(takewhile(lambda token: token not in stops, tokens)) for tokens in whole]
    expected = [Completion(tokens, truncated=len(tokens) == limit) for tokens in cut]
    assert {completion.truncated for completion in expected} == {True, False}
    assert completions(model, requests, Decoding(limit)) == expected
    assert completions(with_budget(model, 150), requests, Decoding(limit)) == expected  # a few rows and cells at a time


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


@pytest.mark.parametrize("packed", [True, False])
def test_an_output_ends_before_its_first_stop_text(tiny, packed):
    model = replace(load_model(str(tiny), revision=None, dtype="float32", runtime=Runtime()), packed=packed)
    requests, decoding = sweep(model), Decoding(30, temperature=1.0)
    whole = [model.tokenizer.decode(row.tokens) for row in completions(model, requests, decoding)]
    pairs = Counter(re.findall("[cfgv-z]{2}", "|".join(whole)))  # these letters are in no longer token
    stops = tuple(pair for pair, _ in pairs.most_common(2))
    stopped = completions(model, requests, replace(decoding, stop_texts=stops))
    expected = [re.split("|".join(map(re.escape, stops)), text)[0] for text in whole]
    assert [model.tokenizer.decode(row.tokens) for row in stopped] == expected != whole
    assert [row.truncated for row in stopped] == [cut == text for cut, text in zip(expected, whole, strict=True)]
    assert {row.truncated for row in stopped} == {True, False}


def test_keys_and_values_stay_within_the_budget(llama, monkeypatch):
    held, grow = [], KeyValueCache.grow

    def note(cache):
        held.append(sum(stored.nbytes for stored in [*cache.blocks.values(), *cache.prefixes.blocks.values()]))
        return grow(cache)

    monkeypatch.setattr(KeyValueCache, "grow", note)
    completions(with_budget(llama, 400), sweep(llama, range(50, 60), shared=40), Decoding(5))
    assert 300 < max(held) / 1024 <= 400 * 7 / 8


def test_the_slow_path_pads_prompts_into_batches_that_fill_the_budget(open_tiny):
    model, prompts = open_tiny(FALLBACK_ARCHITECTURE), random_prompts(*range(5, 60))
    batches, token_bytes = whole_batches(with_budget(model, 2000), prompts, 20), cache_bytes_per_token(model)
    sizes = [len(own) * ((n := len(prompts[own[0]])) * 4 * 16 * 32 + (n + 20) * token_bytes) / 1024 for own in batches]
    assert sorted(row for batch in batches for row in batch) == list(range(len(prompts)))
    assert len(batches) > 1 and all(1400 < size <= 2000 for size in sizes[:-1])
    assert len(whole_batches(replace(model, padded=False), prompts, 20)) == len(prompts)


def test_blocks_without_attention_take_no_room_in_a_batch(llama, monkeypatch):
    """Nemotron's config lists its blocks. Here one of the four keeps one head of keys, where each kept two."""
    assert cache_bytes_per_token(llama) == TOKEN_BYTES
    kinds = [(False, False, 4), (True, False, None), (False, True, None), (True, False, None)]
    blocks = [
        SimpleNamespace(attention=SimpleNamespace(no_op=absent, replace_with_linear=linear, n_heads_in_group=group))
        for absent, linear, group in kinds
    ]
    monkeypatch.setattr(llama.config, "block_configs", blocks, raising=False)
    assert cache_bytes_per_token(llama) == TOKEN_BYTES / 8


@pytest.mark.slow
@pytest.mark.parametrize("kilobytes", [2000, 200], ids=["rows are scarce", "memory is scarce"])
def test_finished_rows_are_replaced_so_the_batch_stays_full(llama, kilobytes, monkeypatch):
    monkeypatch.setattr("evalaware.models.batching.CPU_ROWS", 40)
    monkeypatch.setattr("evalaware.models.batching.LOGIT_COPIES", 0.1)
    model = replace(llama, stop_tokens=frozenset(range(32)))
    requests = [Request(prompt, seed=seed) for seed, prompt in enumerate(random_prompts(*[2, 3, 5] * 100))]
    steps, decoding = [], Decoding(40, temperature=1.0)
    found = completions(with_budget(model, kilobytes), requests, decoding, before_step=steps.append)
    assert found == completions(replace(model, packed=False), requests, decoding)
    rows = [step.rows for step in steps if step.waiting]
    assert len(rows) > 20
    assert min(step.fullness for step in steps if step.waiting) >= 0.9
    if kilobytes == 2000:
        assert 36 <= min(rows) <= max(rows) == 40
    else:  # once it has seen that outputs are short, it no longer keeps room for the limit
        assert rows[0] < 9 and rows[-1] > 1.5 * rows[0]


def test_rows_that_outgrow_their_room_carry_on_later_and_give_the_same(llama, monkeypatch):
    monkeypatch.setattr("evalaware.models.batching.LOGIT_COPIES", 0.1)
    requests, decoding = sweep(llama, (2, 5), shared=16), Decoding(30, temperature=1.0)
    expected, steps, before = completions(llama, requests, decoding), [], ACTIVITY.tokens
    monkeypatch.setattr(RefillingBatch, "_expected_lengths", lambda _, ages: ages + 1)
    assert completions(with_budget(llama, 100), requests, decoding, before_step=steps.append) == expected
    assert any(first.waiting < second.waiting and first.rows > second.rows > 0 for first, second in pairwise(steps))
    assert ACTIVITY.tokens - before == sum(len(row.tokens) + (not row.truncated) for row in expected)  # none twice


@pytest.mark.parametrize("decoding", [Decoding(14), Decoding(14, temperature=1.0)], ids=["greedy", "sampled"])
@pytest.mark.parametrize("shared", [0, 17])
def test_rows_that_were_begun_end_as_they_would_have(model, decoding, shared):
    model, requests = replace(model, stop_tokens=frozenset()), sweep(model, (2, 9), shared)
    expected, before = completions(model, requests, decoding), ACTIVITY.tokens
    begun = {row: done.tokens[: row % 14] for row, done in enumerate(expected)}
    saved = sum(map(len, begun.values())) if model.packed else 0
    assert completions(model, requests, decoding, unfinished=begun) == expected
    assert not begun and ACTIVITY.tokens - before == 14 * len(requests) - saved


def test_a_row_that_overflows_leaves_the_others_alone(llama):
    model = with_budget(replace(llama, stop_tokens=frozenset(range(1, 32))), 200)
    requests = sweep(model, shared=16)
    huge = Intervention({1: 0 * random_vector(model) + 3e38, 2: 0 * random_vector(model) + 3e38})
    overflowing = [replace(request, intervention=huge) for request in requests[:3]]
    found = completions(model, overflowing + requests, Decoding(9))
    assert found[0].tokens == [0] * 9  # the largest of NaNs
    assert found[3:] == completions(model, requests, Decoding(9))


def test_a_shared_prefix_is_read_once_for_each_cell(llama):
    prompts, vectors = random_prompts(5, 7, 9, 11, shared=30), [random_vector(llama, seed) for seed in range(3)]
    requests = [Request(prompt, Intervention({2: vector})) for prompt in prompts for vector in vectors]
    lower, upper = [], []
    with (
        llama.blocks[1].mlp.register_forward_pre_hook(lambda _, args: lower.append(args[0].shape[1])),
        llama.blocks[2].mlp.register_forward_pre_hook(lambda _, args: upper.append(args[0].shape[1])),
    ):
        completions(llama, requests, Decoding(1))
    assert (sum(lower), sum(upper)) == (30 + 32, 3 * (30 + 32))


@pytest.mark.parametrize("architecture", ["llama", "olmo3"])
def test_the_attention_of_a_cpu_without_native_16_bits_gives_the_same_tokens(open_tiny, architecture, monkeypatch):
    model = open_tiny(architecture)
    requests = sweep(model, shared=16)
    expected = completions(model, requests, SAMPLED)
    monkeypatch.setattr(paged_attention, "attend_to_parts", paged_attention.attend_by_flash)
    assert completions(model, requests, SAMPLED) == expected


def test_attention_by_products_keeps_large_bfloat16_scores_in_32_bits():
    """Scores near 100 would be off by up to 0.25 if they were rounded."""
    random = torch.Generator().manual_seed(0)
    queries, stored = (torch.randn(shape, generator=random).bfloat16() for shape in [(3, 2, 4, 64), (2, 3, 2, 16, 64)])
    scores = (5 * queries).double() @ stored[0].double().mT
    outputs, log_sums = paged_attention.attend_by_products(5 * queries, stored, None, 1.0)
    assert (log_sums - scores.logsumexp(-1)).abs().max() < 0.005
    assert (outputs - scores.softmax(-1) @ stored[1].double()).abs().max() < 0.03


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


@pytest.mark.parametrize("padding", [0, 2])
def test_cells_of_unlike_size_are_attended_to_apart_with_the_same_result(model, monkeypatch, padding):
    monkeypatch.setattr(paged_attention, "PADDING_WORTH_A_CALL", padding)
    requests = sweep(model, (1, 5, 22), shared=17)
    requests = [request for number, request in enumerate(requests) if number % 4 and number % 5] * 2
    model, limit = replace(model, stop_tokens=frozenset()), WINDOW + 2
    found, half = completions(model, requests, Decoding(limit)), len(requests) // 2
    assert found[:half] == found[half:]
    for request, row in zip(requests[:half], found, strict=False):
        assert row.truncated and len(row.tokens) == limit and is_plain_greedy(model, request, row.tokens)


def test_a_large_cell_does_not_pad_the_small_ones():
    assert list(paged_attention.runs_of_like_size([44, 11, 2, 1, 2, 0])) == [slice(0, 1), slice(1, 3), slice(3, 6)]
    assert list(paged_attention.runs_of_like_size([8] * 30)) == [slice(0, 30)]
