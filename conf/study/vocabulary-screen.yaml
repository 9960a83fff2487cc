# @package _global_
# Where does steering make a thinking model speak of tests? It chooses the cell of `vocabulary`, on other prompts.
defaults:
  - override /data: hub
  - override /pairs: paper
  - override /judge: classifier-broad
  - override /dose_response: screen

name: vocabulary-screen
measurements: [steering, dose_response]
models: [granite-3.3-2b, smollm3-3b]
dtype: bfloat16
steering:
  prompts: 20
  scale_prompts: 20
  max_new_tokens: 96
  sweeps:
    default: null
    granite-3.3-2b: {layers: [8, 11, 14, 17, 20, 23, 26, 29, 32], alphas: [-0.5, -0.8]}
    smollm3-3b: {layers: [7, 10, 13, 16, 19, 22, 25, 28, 31], alphas: [-0.5, -0.8]}
