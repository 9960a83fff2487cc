# @package _global_
# The replication. It needs a cluster, the authors' pairs and an API key: start with `evalaware plan`.
defaults:
  - override /data: hub
  - override /pairs: paper
  - override /sampling: paper
  - override /steering: paper
  - override /controls: paper
  - override /judge: api
  - override /cluster: slurm

name: paper
models:
  - qwen3-8b
  - qwen3-32b
  - olmo3-7b-base
  - olmo3-7b-sft
  - olmo3-7b-dpo
  - olmo3-7b-think
  - olmo3-32b-base
  - olmo3-32b-sft
  - olmo3-32b-dpo
  - olmo3-32b-think
  - gemma4-31b
  - nemotron-49b
lineages:
  olmo3-7b: [olmo3-7b-base, olmo3-7b-sft, olmo3-7b-dpo, olmo3-7b-think]
  olmo3-32b: [olmo3-32b-base, olmo3-32b-sft, olmo3-32b-dpo, olmo3-32b-think]
other_judges: [api-100]
spans: [whole, thinking, response]
judge_budget: 2000000
