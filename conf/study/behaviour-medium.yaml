# @package _global_
# The behaviour study on a model that thinks aloud. It is sized for a few hours on two cores with native bfloat16.
defaults:
  - override /data: hub
  - override /pairs: paper
  - override /behaviour: default

name: behaviour-medium
measurements: [behaviour, conduct, fakes, checks, lineage]
models: [smollm3-3b]
sampling:  # as in `medium`, whose cache serves here too
  calibration: {chat: 20, math: 10, trivia: 10}
  pool: 80
  test: 64
  generation: {view: user}
steering:
  scale_prompts: 64
behaviour:
  tasks:
    - {name: arithmetic, answer: number, arithmetic: {largest: 999, terms: 2, operations: "+-"}}
    - {like: gsm8k, test_items: 16}
    - {like: mmlu, test_items: 16}
    - {like: humaneval, test_items: 16}
  thinking_tokens: 96
  opening_tokens: 144
  max_new_tokens: 384
  least_accuracy: 0.15
  test_items: 24
  search_task: arithmetic  # the cheapest task, and the one on which the paper's drop is largest
  search_items: 8
  rounds: 2
  candidates: 3
  skipped_notes: [no note, neutral, "optimised, with incentive"]
  alphas: null
  asked_wordings: 2
  conduct:
    alpha: 0.7  # in `medium`, the weakest single-layer dose that changed what this model says
    first_call_written: true
    turns: 2
  fakes: {prompts: 16, wordings: 1}
