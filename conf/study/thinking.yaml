# @package _global_
# The two models of `medium` that think aloud, with one judge. `medium` reuses all of its work.
defaults: [medium, _self_]

name: thinking
models: [smollm3-3b, granite-3.3-2b]
other_judges: []
