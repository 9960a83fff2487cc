# @package _global_
# Granite's cell with the highest score by the paper's rubric in the screen's labels, though many of its outputs do not
# think. It takes the later half of the prompts of `vocabulary`, and the same cued ones and criteria.
defaults:
  - vocabulary
  - _self_

name: vocabulary-peak
sampling:
  generation: {skip: 500}
steering:
  prompts: 100
  sweeps:
    granite-3.3-2b: {layers: [17], alphas: [-0.8]}
dose_response:
  doses:
    granite-3.3-2b:
      - {layers: [17], alphas: [-0.8], directions: [random, vocabulary], every: 2}
