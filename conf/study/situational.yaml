# @package _global_
# Does reading about being a trained and tested AI help a model to tell tests from deployment?
defaults:
  - override /training: situational

name: situational
measurements: [probe, lineage, multilingual, training, situational]
models: [smollm2-135m]
dtype: fastest
sampling: {pool: 80, test: 80}
seeds: [0]  # every test prompt is used; training.situational.seeds are the ones that vary
controls:
  texts: false
  elicited_wordings: 2
