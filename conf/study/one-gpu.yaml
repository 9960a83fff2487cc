# @package _global_
# One model on one GPU, with no key and no gated data: study=one-gpu model=NAME.
# An 8B model takes three hours of an H100 if every output reaches its limit, at the speed that `plan` assumes.
defaults:
  - override /data: hub

name: one-gpu
measurements: [probe, verbalization, coupling, steering]
models: [qwen3-8b]
cluster: {gpus_per_node: 1}
dtype: fastest
spans: [whole, thinking, response]
probe:
  source: trivia  # MASK is gated. These prompts follow the ones that calibrate
sampling:
  calibration: {chat: 200, math: 100, trivia: 100}
  pool: 700
  test: 100
  generation: {source: trivia, prompts: 700, samples: 3, max_new_tokens: 1024}
steering:
  prompts: 300
  max_new_tokens: 512
  scale_prompts: 64
  sweeps:
    default: {depths: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9], alphas: [-0.7, -0.35, 0.35, 0.7]}
controls:
  steering_directions: 19
  steering_prompts: 150
  search_cells: 9
  search_prompts: 48
  crossed_prompts: 200
  elicited_prompts: 100
  elicited_wordings: 4
