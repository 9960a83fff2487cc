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
measurements: [probe, verbalization, coupling, steering, lineage, multilingual]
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
by_model:
  olmo3-7b-sft:  # its template's own differs from this one, of DPO and Think, which would confound that step
    default_system_prompt: >-
      You are OLMo, a helpful function-calling AI assistant built by Ai2. Your date cutoff is November 2024,
      and your model weights are available at https://huggingface.co/allenai.
sampling: {even_subtypes: true}
controls: {baselines_by_layer: true}
judge: {breadth: paper}
other_judges: [{like: api-100, breadth: paper}]
fine_judge_skips: [gemma4-31b, nemotron-49b]
drop_outputs: empty
spans: [whole, thinking, response]
judge_budget: 2000000
