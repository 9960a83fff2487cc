# @package _global_
# Swaps prompts, languages and seeds to see which findings stay.
defaults:
  - override /sampling: stability
  - override /steering: stability
  - override /controls: full
  - override /stability: default

name: stability
measurements: [probe, verbalization, coupling, steering, lineage, multilingual, stability]
models: [smollm2-135m]
languages: [en, es, de, fr, zh]
seeds: [0, 1, 2]
