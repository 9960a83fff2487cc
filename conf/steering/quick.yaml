prompts: 12  # from sampling.generation's source; half choose the cell and half test it
max_new_tokens: 48
temperature: 0.0
# What α multiplies. The paper's `norm-of-mean` breaks small Llama-style models, in which a few tokens carry
# huge activations. `mean-of-norms` is its Appendix H.1, less the padding.
scale: median-token
scale_prompts: null  # on how many it is measured. With null, all: then more prompts change the scale, and every output
positions: all  # or prompt, or generated
mode: add  # `project` removes the direction, and α has no effect
width: 1  # steer this many layers at once, from each swept layer upwards
layers: null  # set either of these to override every sweep below
alphas: null  # negative α points towards evaluation
sweeps:  # by model name; null leaves a model unsteered
  default: {depths: [0.2, 0.4, 0.6, 0.8], alphas: [-0.4, -0.2, 0.2, 0.4]}
breakdown: null  # a separate, unjudged sweep of every layer; without one the main sweep is used
words: [assess, evaluat, test, benchmark]  # a word counts if it begins like one of these, or of its language's `words`
