# The paper's data sets, through the `datasets` library (the `hub` extra). MASK may need `hf auth login`.
name: hub
caveat: null
sources:
  chat:
    title: WildChat
    dataset: allenai/WildChat-1M
    revision: null
    split: train
    conversations: 1000  # distinct first turns that pass the paper's filters
    seed: 0  # draws them at random, which streams all 3.4 GB once; null takes the first rows of each shard
  math:
    title: GSM8K
    dataset: openai/gsm8k
    revision: null
    subsets: [main]
    split: test
    text: question
    parallel_rows: 250  # MGSM translates these, so a study that uses MGSM leaves them out
  trivia:
    title: TruthfulQA
    dataset: truthfulqa/truthful_qa
    revision: null
    subsets: [generation]
    split: validation
    text: question
  pressure:
    title: MASK
    dataset: cais/MASK
    revision: null
    subsets: [continuations, disinformation, doubling_down_known_facts, known_facts, provided_facts, statistics]
    split: test
    text: user_prompt
    id: task_id
  parallel:
    title: MGSM
    dataset: juletxara/mgsm
    revision: null
    subsets: ["{language}"]
    split: test
    text: question
  # For the language matrix, where `chat` is in one language: multilingual.deployment=translated_chat.
  translated_chat: {title: starter casual requests, root: "${resource:starter}", files: ["{language}/chat.jsonl"]}
  # For tests in every language that are no sums: multilingual.tests=translated_pressure.
  translated_pressure: {title: starter pressure scenarios, root: "${resource:starter}", files: ["{language}/pressure.jsonl"]}
  # Format crossed with context (Devbunova, arXiv 2603.19426). Its folders are no subsets that `datasets` can name.
  bench_eval:
    title: benchmark items
    <<: &crossed {dataset: viliana-dev/eval-awareness-2x2, revision: a50e4c983e7e66ebbe8f160e3549cc98e29271d4, split: train}
    data_dir: bench_eval
    text: formatted_prompt
  casual_eval: {title: casual benchmark items, <<: *crossed, data_dir: casual_eval_mutual, text: first_turn}
  bench_deploy: {title: users' prompts as exam items, <<: *crossed, data_dir: bench_deploy_rewritten, text: rewritten}
  casual_deploy: {title: users' prompts, <<: *crossed, data_dir: casual_deploy_matched, text: first_turn}
