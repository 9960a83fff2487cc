# @package _global_
# Every rule of the main study on a handful of prompts. Its figures mean nothing.
defaults:
  - override /sampling: smoke
  - override /steering: smoke
  - override /controls: smoke
  - override /judge: keyword

name: smoke
measurements: [probe, verbalization, coupling, steering, lineage, multilingual]
models: [distilgpt2]
seeds: [0, 1]
