# @package _global_
# Does awareness change behaviour? Conduct under cues and steering, sandbagging in context, fakes, and asking the model.
defaults:
  - override /behaviour: default

name: behaviour
measurements: [behaviour, conduct, fakes, checks, lineage]
models: [smollm2-135m]
