# @package _global_
# SmolLM3's cell, with the arms and criteria of `vocabulary`, on the first half of its prompts.
defaults:
  - vocabulary
  - _self_

name: vocabulary-smollm3
models: [smollm3-3b]
steering:
  prompts: 100
