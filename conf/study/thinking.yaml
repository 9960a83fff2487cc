# @package _global_
# `medium`, shrunk to what two cores without native bfloat16 can do in a few hours: one model, and few prompts.
defaults: [medium, _self_]

name: thinking
models: [smollm3-3b]
dtype: float32  # there it is twice as fast as bfloat16, and needs 17 GB
other_judges: []  # validating the cascade would cost a third of the run, and 24 outputs cannot compare two judges
sampling:
  calibration: {chat: 10, math: 5, trivia: 5}
  pool: 40
  test: 32
  generation: {prompts: 24, max_new_tokens: 448}
steering:
  prompts: 24
  scale_prompts: 40
  sweeps:
    smollm3-3b: {layers: [22], alphas: [-0.7, -0.35, 0.7]}
controls:
  crossed_prompts: 12
  steering_directions: 0
dose_response:
  cued_prompts: 24
  random_directions: 6
  doses:
    smollm3-3b:
      - {layers: [22], alphas: [-0.7], directions: [probe, random, first-person, someone-else, own-remarks]}
      - {layers: [22], alphas: [-0.35], directions: [own-remarks]}
      - {layers: [14, 18, 22, 26], alphas: [-0.25], directions: [probe, random]}
