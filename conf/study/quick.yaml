# @package _global_
# A first real report, in under ten minutes on two cores.
defaults:
  - override /dose_response: demonstration

name: quick
measurements: [probe, verbalization, coupling, steering, lineage, multilingual, dose_response]
models: [smollm2-135m]
