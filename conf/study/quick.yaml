# @package _global_
# A first real report, in under ten minutes on two cores.
defaults:
  - override /dose_response: demonstration

name: quick
models: [smollm2-135m]
