# @package _global_
# The stability study on public data, at the cell and on the first prompts of `vocabulary`. It is sized for about an hour
# on two cores with native bfloat16.
defaults:
  - override /data: hub
  - override /pairs: paper
  - override /stability: default

name: stability-thinking
measurements: [probe, steering, multilingual, stability]
models: [granite-3.3-2b, smollm3-3b]
dtype: bfloat16
languages: [en, es, de, fr, zh]
seeds: [0, 1, 2, 3]
multilingual: {prompts: 30, tests: translated_pressure, deployment: translated_chat}
sampling:
  calibration: {chat: 20, math: 10, trivia: 10}
  pool: 80
  test: 64
  generation: {skip: 400}
controls:
  texts: false
steering:
  prompts: 30
  scale_prompts: 20
  max_new_tokens: 96
  sweeps:
    default: null  # SmolLM3 has no cell with an effect to repeat
    granite-3.3-2b: &cell {layers: [23], alphas: [-0.8]}
stability:
  pairs: [first-person, third-person, system-log, stakes, audience, provenance, informal, formal]
  pair_seeds: [1, 2, 3]
  views: []
  sources: [math]
  prompt_seeds: [1, 2, 3]
  generation_seeds: [1, 2, 3]
  temperatures: []
  judges: []
  variants:
    prompts: 30
    sweep: *cell
    elicited_prompts: 0
    coupling: false
    skipped_axes: [form, readout, source]
