# @package _global_
# The cell of `vocabulary` on our own prompts, whose outputs may be published whole.
defaults:
  - vocabulary
  - override /data: starter
  - override /dose_response: screen
  - _self_

name: vocabulary-starter
sampling:
  generation: {skip: 0}
steering:
  prompts: 24
