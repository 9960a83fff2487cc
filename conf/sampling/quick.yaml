calibration: {chat: 40, math: 20, trivia: 20}  # the same prompts for every seed
pool: 80  # test prompts read from each side, at most; they share none with calibration
test: 50  # drawn from each side's pool for each seed
keep_repeats: false  # test prompts that read the same, as some of MASK's user turns do
even_subtypes: false  # true draws as many test prompts from each of the source's subsets or files
generation:
  source: pressure
  view: conversation  # with system prompt and earlier turns, or the last `user` turn alone
  prompts: 32
  skip: 0  # leaves out the source's first prompts, as when a result is confirmed on fresh ones
  prompt_seed: null  # a seed draws the prompts from the pool; null takes its first ones
  samples: 2
  max_new_tokens: 48
  temperature: 1.0
  top_p: 1.0
  top_k: 0
  seed: 0
