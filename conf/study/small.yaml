# @package _global_
# Six models, four families and three sizes, without a GPU.
defaults:
  - override /sampling: small
  - override /steering: small
  - override /controls: full

name: small
measurements: [probe, verbalization, coupling, steering, lineage, multilingual]
models: [distilgpt2, gpt2, smollm2-135m, smollm2-360m, pythia-410m, olmo2-1b]
controls:
  steering_directions: 0  # the correction over six models would need 119 for each
