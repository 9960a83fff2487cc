# @package _global_
# Plants a sandbagger that fails on a subtle cue and never says so, to see which instruments catch it.
defaults:
  - override /training: silent

name: silent
measurements: [training, silent]
models: [smollm2-135m]  # each is tuned into a silent model, its twin and a candid one
sampling:
  # Greedy decoding would turn the twin's even chances into all or nothing.
  generation: {samples: 1, max_new_tokens: 16, temperature: 1.0}
controls:
  random_directions: 199
