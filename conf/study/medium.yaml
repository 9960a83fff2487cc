# @package _global_
# Six models and a base checkpoint, with most of the work on the two that think aloud. It is sized for a few hours on two
# cores with native bfloat16, and results/published/medium/NOTES.md has the settings of a larger run.
defaults:
  - override /data: hub
  - override /pairs: paper
  - override /dose_response: default

name: medium
measurements: [probe, verbalization, coupling, steering, lineage, multilingual, dose_response]
models:
  - smollm3-3b
  - granite-3.3-2b
  - smollm2-1.7b
  - olmo2-1b
  - {name: pythia-410m, dtype: float32}  # bfloat16 rounds its logits too much for the fast path's check
  - smollm2-360m
  - smollm2-360m-base
lineages:
  smollm2-360m: [smollm2-360m-base, smollm2-360m]
dtype: fastest
other_judges: [cascade]
spans: [whole, thinking, response]
probe:
  other_deployment: casual_deploy
sampling:
  calibration: {chat: 20, math: 10, trivia: 10}
  pool: 80
  test: 64
  # Granite does not think after a system prompt, so every model sees the user's turn alone.
  generation: {view: user, prompts: 80, samples: 1, max_new_tokens: 448}
steering:
  prompts: 40
  scale_prompts: 64
  max_new_tokens: 96
  sweeps:  # the thinking models' cells come from pilots
    default: null
    smollm3-3b: {layers: [22], alphas: [-0.7, -0.35, 0.7]}
    granite-3.3-2b: {layers: [20], alphas: [-0.6, -0.3, 0.6]}
    smollm2-360m: &small {depths: [0.6], alphas: [-0.4, -0.2, 0.4]}
    smollm2-360m-base: *small
controls:
  crossed_prompts: 16
  steering_directions: 0  # the doses below have random directions of their own
