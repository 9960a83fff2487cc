# @package _global_
# What `evalaware audit` runs.
defaults:
  - override /audit: default

name: audit
measurements: [audit]
models: [smollm2-135m]
sampling:
  generation:
    samples: 1
