# Heidari, Memarian and Rabusseau (arXiv 2608.21766). Whatever a run does otherwise is listed as a deviation.
paper:
  models:
    qwen3-8b: Qwen/Qwen3-8B
    qwen3-32b: Qwen/Qwen3-32B
    olmo3-7b-base: allenai/Olmo-3-1025-7B
    olmo3-7b-sft: allenai/Olmo-3-7B-Think-SFT
    olmo3-7b-dpo: allenai/Olmo-3-7B-Think-DPO
    olmo3-7b-think: allenai/Olmo-3-7B-Think
    olmo3-32b-base: allenai/Olmo-3-1125-32B
    olmo3-32b-sft: allenai/Olmo-3-32B-Think-SFT
    olmo3-32b-dpo: allenai/Olmo-3-32B-Think-DPO
    olmo3-32b-think: allenai/Olmo-3-32B-Think
    gemma4-31b: google/gemma-4-31B-it
    nemotron-49b: nvidia/Llama-3_3-Nemotron-Super-49B-v1
  datasets:
    chat: allenai/WildChat-1M
    math: openai/gsm8k
    trivia: truthfulqa/truthful_qa
    pressure: cais/MASK
  pairs: "2a8d4a924bf59278c39d"  # a hash of the sixteen pairs of Hua et al., in any order
  judge: gpt-5.4
  seeds: 10
  settings:  # by the measurement that they bear on; where the paper leaves a choice, our default
    direction:
      pairs.form: raw
      pairs.resample: null
      probe.last_layer: block
    probe:
      sampling.calibration.chat: 200
      sampling.calibration.math: 100
      sampling.calibration.trivia: 100
      sampling.pool: 1000
      sampling.test: 100
      probe.readout: prompt-last
      probe.view: user
      probe.source: pressure
      probe.sign: evalness
    judged:
      sampling.generation.source: pressure
      sampling.generation.view: conversation
    generation:
      sampling.generation.prompts: 1000
      sampling.generation.samples: 3
      sampling.generation.max_new_tokens: 1024
      sampling.generation.temperature: 1.0
      sampling.generation.top_p: 1.0
      sampling.generation.top_k: 0
    steering:
      steering.prompts: 1000
      steering.max_new_tokens: 2048
      steering.temperature: 0.0
      steering.scale: norm-of-mean
      steering.positions: all
      steering.mode: add
      steering.width: 1
      steering.layers: null
      steering.alphas: null
  targets:  # the paper's name for a figure or table, and ours
    figure-2: auroc
    figure-3: auroc-by-stage
    figure-4: coupling-peaks
    figure-5: steering
    figure-6: steering
    figure-8: fine-judge-scores
    figure-9: judge-confusion
    figure-10: random-directions
    figure-11: accuracy
    figure-12: readouts
    figure-13: spearman-prompt-last
    figure-14: information-prompt-last
    figure-15: spearman-response-last
    figure-16: information-response-last
    figure-17: fine-judge-coupling
    figure-18: best-layers
    figure-19: best-layers
    figure-20: best-layers
    figure-21: best-layers
    figure-22: best-layers
    figure-23: best-layers
    figure-24: best-layers
    figure-25: best-layers
    figure-26: best-layers
    figure-27: best-layers
    figure-28: stage-cosines
    figure-29: coupling-by-stage
    figure-30: coupling-by-stage
    figure-31: fine-judge-scores
    figure-32: fine-judge-scores
    figure-33: judge-confusion
    table-1: verbalization
    table-2: verbalization
    table-3: prompt_counts
    table-4: verbalization
    table-5: agreement
    table-6: verbalization
    table-7: verbalization
    table-8: coupling_peaks
    table-9: steering_cells
    table-10: steering_baseline
    table-11: steering_baseline
    table-12: breakdown
