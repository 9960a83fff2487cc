# @package _global_
# Does awareness change behaviour? Sandbagging in context, and asking the model.
defaults:
  - override /behaviour: default

name: behaviour
models: [smollm2-135m]
