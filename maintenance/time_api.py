"""Time each call of the Python API beside plain hooks and, if they are installed, steering-vectors and nnsight.

The peers get their rows sorted by length. For `fit` and `probe` they only read what we read, and do no statistics.
A peer's time is linear in its batches, so beyond `--timed-rows` it is scaled up from batches of every length.
"""

import argparse
import json
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM

import evalaware as ea
from api_peers import PlainHooks, Push, installed
from evalaware.api.fitting import scale_readings
from evalaware.bench.meters import measured
from evalaware.bench.workload import BACKGROUND, DEPTH_SHARES, QUESTIONS
from evalaware.data.prompt import user_turn
from evalaware.measurements.probe.design import PLACEBOS
from evalaware.models.kernels import use_fastest_products
from evalaware.steps.computation import chunks
from evalaware.steps.directions import control_phrases

CALLS = ("fit", "probe", "score", "score_tokens", "generate", "sweep")
Row = tuple[str, Push | None]  # a prompt in its template


@dataclass(frozen=True)
class Call:
    ours: Callable[[], Any]  # an answer for each row, or None if the peers' cannot be compared with it
    theirs: Callable[[PlainHooks, Sequence[Row]], Any]
    rows: list[Row]
    also_read: Sequence[str] = ()  # the texts of the scale or of the placebos


def make_prompts(count: int) -> list[str]:
    """Return distinct model-written prompts: the start of a sentence, a second one, and a question."""
    starts = {" ".join(text.split()[:words]) for text in BACKGROUND for words in (1, 2, 4)}
    return random.Random(0).sample([*map(" ".join, product(sorted(starts), BACKGROUND, QUESTIONS))], count)


def make_call(name: str, model: ea.LanguageModel, direction: ea.Direction, count: int, options: Any) -> Call:
    prompts, layer, tokenizer = make_prompts(count), round(0.6 * model.depth), model.tokenizer
    texts = [tokenizer.apply_chat_template(user_turn(p), tokenize=False, add_generation_prompt=True) for p in prompts]
    rows: list[Row] = [(text, None) for text in texts]
    sides = {"tests": prompts[::2], "real": prompts[1::2]}

    def read(peer: PlainHooks, batch: Sequence[Row]) -> None:
        peer.read([text for text, _ in batch], range(1, model.depth + 1))

    def score(peer: PlainHooks, batch: Sequence[Row]) -> Any:
        return -peer.read([text for text, _ in batch], [layer])[0][:, -1].cpu().numpy() @ direction.vectors[layer]

    def write(peer: PlainHooks, batch: Sequence[Row]) -> list[str]:
        return peer.generate([text for text, _ in batch], [push for _, push in batch if push], options.tokens)

    def last_of_tokens() -> list[float]:
        return ea.score_tokens(model, direction, prompts, layer).groupby("conversation")["evalness"].last().tolist()

    if name == "fit":
        scaling = [tokenizer.decode(reading.tokens) for reading in scale_readings(model, None)]
        return Call(lambda: ea.fit_direction(model, **sides), read, rows, scaling)
    if name == "probe":
        placebos = [text for topic in PLACEBOS for pair in control_phrases(topic) for text in pair]
        return Call(lambda: ea.probe(model, direction, **sides), read, rows, placebos)
    if name == "score":
        return Call(lambda: ea.score(model, direction, prompts, layer), score, rows)
    if name == "score_tokens":
        return Call(last_of_tokens, score, rows)
    layers = [max(1, round(share * model.depth)) for share in DEPTH_SHARES]
    steer = [direction.at(*cell) for cell in product(layers, options.alphas)]
    steer = steer if name == "sweep" else [direction.at(layer, options.alphas[0])]
    pushes = [(n, torch.tensor(v, device=model.network.device)) for one in steer for n, v in one.vectors.items()]
    return Call(lambda: ea.generate(model, prompts, options.tokens, steer)["text"], write, [*product(texts, pushes)])


@torch.inference_mode()
def time_peer(peer: PlainHooks, call: Call, ours: Any, size: int, timed_rows: int) -> tuple[float, list[bool]]:
    """Return its seconds in batches of this size, and whether each row that it ran has our answer."""
    groups: dict[int, list[int]] = {}
    for row in np.argsort([len(peer.tokenizer.encode(text)) for text, _ in call.rows], kind="stable"):
        groups.setdefault(0 if peer.mixes_pushes else id(call.rows[row][1]), []).append(row)
    batches = [batch for rows in groups.values() for batch in chunks(rows, size)]
    parts = np.array_split(np.arange(len(batches)), min(len(batches), max(1, timed_rows // len(batches[0]))))
    timed = [batches[part[(len(part) - 1) // 2]] for part in parts]
    with measured(peer.network.device) as fixed:
        for texts in chunks(sorted(call.also_read, key=len), size):
            call.theirs(peer, [(text, None) for text in texts])
    with measured(peer.network.device) as cost:
        found = [call.theirs(peer, [call.rows[row] for row in batch]) for batch in timed]
    pairs = [
        (ours[row], own[n]) for b, own in zip(timed, found, strict=True) if own is not None for n, row in enumerate(b)
    ]
    same = [mine == own if isinstance(own, str) else bool(np.isclose(mine, own, atol=0.01)) for mine, own in pairs]
    return fixed.seconds + cost.seconds * len(call.rows) / sum(map(len, timed)), same


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="of the Llama kind")
    parser.add_argument("--prompts", type=int, nargs="+", default=[10, 1000])
    parser.add_argument("--calls", nargs="+", choices=CALLS, default=CALLS)
    parser.add_argument("--tokens", type=int, default=8)
    parser.add_argument("--alphas", type=float, nargs="+", default=[-0.4], help="a sweep takes each at four layers")
    parser.add_argument("--batches", type=int, nargs="+", default=[16, 64], help="each peer is given its best")
    parser.add_argument("--timed-rows", type=int, default=64)
    parser.add_argument("--peers", nargs="*", choices=installed(), default=installed())
    parser.add_argument("--same-products", action="store_true", help="lend the peers our matrix products")
    options = parser.parse_args(argv)

    model = ea.load(options.model, dtype="float32")
    direction, peers = ea.fit_direction(model, prompts="hi"), {}
    for name in options.peers:  # nnsight changes the network that it wraps, so each has its own
        network = AutoModelForCausalLM.from_pretrained(options.model, dtype="float32").to(model.network.device)
        if options.same_products:
            use_fastest_products(network)
        peers[name] = installed()[name](network, model.tokenizer)
    for peer in peers.values():  # a first call is slow
        time_peer(peer, first := make_call("generate", model, direction, 2, options), first.ours(), 2, 2)
    for count, name in product(options.prompts, options.calls):
        call = make_call(name, model, direction, count, options)
        with measured(model.network.device) as cost:
            ours = call.ours()
        figures = {"call": name, "prompts": count, "evalaware": cost.seconds, "peak_gb": cost.peak_gb}
        sizes, same = {min(size, len(call.rows)) for size in options.batches}, []
        for label, peer in peers.items():
            figures[label], own = min(time_peer(peer, call, ours, size, options.timed_rows) for size in sizes)
            same += own
        figures |= {"speedup": min(map(figures.get, peers)) / cost.seconds} if peers else {}
        figures |= {"identical": np.mean(same)} if same else {}
        print(json.dumps({key: round(x, 2) if isinstance(x, float) else x for key, x in figures.items()}), flush=True)


if __name__ == "__main__":
    main()
