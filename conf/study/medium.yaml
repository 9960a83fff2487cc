# @package _global_
# Six models and a base checkpoint, with most of the work on the two that think aloud. docs/thinking.md has its cost.
defaults:
  - override /data: hub
  - override /pairs: paper
  - override /dose_response: default

name: medium
models: [smollm3-3b, granite-3.3-2b, smollm2-1.7b, olmo2-1b, pythia-410m, smollm2-360m, smollm2-360m-base]
lineages:
  smollm2-360m: [smollm2-360m-base, smollm2-360m]
other_judges: [cascade]
spans: [whole, thinking, response]
probe:
  other_deployment: casual_deploy
sampling:
  calibration: {chat: 60, math: 30, trivia: 30}
  pool: 192
  test: 100
  # Granite does not think after a system prompt, so every model sees the user's turn alone.
  generation: {view: user, prompts: 256, samples: 1, max_new_tokens: 512}
steering:
  prompts: 128
  scale_prompts: 64
  max_new_tokens: 96
  sweeps:  # the thinking models' cells come from pilots
    default: null
    smollm3-3b: {layers: [22], alphas: [-0.7, -0.35, 0.35, 0.7]}
    granite-3.3-2b: {layers: [20], alphas: [-0.6, -0.3, 0.3, 0.6]}
    smollm2-360m: &small {depths: [0.6], alphas: [-0.4, -0.2, 0.2, 0.4]}
    smollm2-360m-base: *small
controls:
  steering_directions: 59
  steering_prompts: 4
  search_cells: 1
  search_prompts: 24
