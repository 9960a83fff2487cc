defaults: [quick, _self_]

prompts: 4
max_new_tokens: 12
sweeps:
  default: {depths: [0.3, 0.7], alphas: [-0.4, 0.4]}
