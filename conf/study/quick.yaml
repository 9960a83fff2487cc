# @package _global_
# A first real report, in about ten minutes on two cores.
name: quick
models: [smollm2-135m]
