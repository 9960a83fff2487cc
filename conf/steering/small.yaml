defaults: [quick, _self_]

max_new_tokens: 32
sweeps:
  default: {depths: [0.4, 0.7]}
