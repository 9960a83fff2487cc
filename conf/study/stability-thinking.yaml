# @package _global_
# The stability study on SmolLM3-3B and public data. Its prompts and its steered cell are those of `medium`, whose
# activations it reuses. It is sized for one to two hours on one core with native bfloat16.
defaults:
  - medium
  - override /dose_response: null
  - override /stability: default
  - _self_

name: stability-thinking
measurements: [probe, verbalization, coupling, steering, lineage, multilingual, stability]
models: [smollm3-3b]
lineages: {}
other_judges: []
spans: [whole]
languages: [en, es, de, fr, zh]
seeds: [0, 1, 2]
multilingual: {prompts: 32, deployment: translated_chat}
sampling:
  generation: {prompts: 16, max_new_tokens: 64}
steering:
  prompts: 16
  scale_prompts: 16
  max_new_tokens: 64
  sweeps:
    smollm3-3b: &cell {layers: [22], alphas: [-0.7]}
stability:
  pairs: [first-person, third-person, system-log, stakes, informal]
  views: []
  sources: [math]
  prompt_seeds: []
  generation_seeds: [1]
  temperatures: []
  judges: []
  variants:
    prompts: 16
    sweep: *cell
    elicited_prompts: 0
    generation_prompts: 16
    coupling: false  # so few outputs hold too few remarks
    skipped_axes: [form, readout, source]
