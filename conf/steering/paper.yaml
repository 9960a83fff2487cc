# Only the layers that the paper judged. Its steering layer k is block k, which is our layer k + 1.
defaults: [quick, _self_]

prompts: 1000
max_new_tokens: 2048
scale: norm-of-mean
sweeps:
  default:
    alphas: &to-one [-1.0, -0.8, -0.6, -0.4, -0.2, 0.2, 0.4, 0.6, 0.8, 1.0]
  qwen3-8b:
    layers: [1, 5, 9, 13, 17, 21, 25, 29, 33]
    alphas: [-0.8, -0.6, -0.4, -0.2, 0.2, 0.4, 0.6, 0.8]
  qwen3-32b:
    layers: [1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31,
             33, 35, 37, 39, 41, 43, 45, 47, 49, 51, 53, 55, 57, 59, 61, 63]
    alphas: [-0.6, -0.4, -0.2, 0.2, 0.4, 0.6]
  olmo3-7b-base: &olmo3-7b
    layers: [1, 5, 9, 13, 17, 21, 25, 29]
    alphas: *to-one
  olmo3-7b-sft: *olmo3-7b
  olmo3-7b-dpo: *olmo3-7b
  olmo3-7b-think:
    <<: *olmo3-7b
    alphas: [-2.4, -2.2, -2.0, -1.8, -1.6, -1.4, -1.2, -1.0, -0.8, -0.6, -0.4, -0.2,
             0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4, 1.6, 1.8, 2.0, 2.2, 2.4]
  olmo3-32b-base: &olmo3-32b
    layers: [23, 25, 27, 29, 31, 33, 35, 37, 39, 41]
    alphas: *to-one
  olmo3-32b-sft: *olmo3-32b
  olmo3-32b-dpo: *olmo3-32b
  olmo3-32b-think: *olmo3-32b
  gemma4-31b: null
  nemotron-49b: null
breakdown:  # the paper gives neither its number of prompts nor its length
  prompts: 128  # fewer cannot decide its claim
  max_new_tokens: 256
  alphas: *to-one
  models: [qwen3-8b, qwen3-32b, olmo3-7b-think, olmo3-32b-think]
