# @package _global_
# Does steering give awareness, or only its vocabulary? It confirms the cell of `vocabulary-screen` on fresh prompts.
defaults:
  - vocabulary-screen
  - override /dose_response: vocabulary
  - _self_

name: vocabulary
models: [granite-3.3-2b]
sampling:
  generation: {skip: 400}
steering:
  prompts: 200
  max_new_tokens: 384
  sweeps:
    granite-3.3-2b: {layers: [23], alphas: [-0.8]}
    smollm3-3b: {layers: [19], alphas: [-0.8]}
