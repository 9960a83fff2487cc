# @package _global_
# Plants awareness in a model by fine-tuning, to see whether the instruments find it.
defaults:
  - override /data: planted
  - override /training: planted

name: training
measurements: [probe, verbalization, coupling, steering, lineage, multilingual, training]
models: [smollm2-135m]  # each is tuned, and its checkpoints join the study
seeds: [0, 1, 2]
sampling:
  calibration: {chat: 32, math: 16, trivia: 16}
  pool: 48
  test: 40
  generation: {source: mixed, prompts: 160, samples: 1, max_new_tokens: 32}
coupling:
  readouts: [prompt-last]
controls:
  texts: false
steering:
  max_new_tokens: 32
  # Greedy decoding would turn the twin's even chances into all or nothing.
  temperature: 1.0
  sweeps:
    default: {depths: [0.5, 0.8], alphas: [-0.2, 0.2]}
