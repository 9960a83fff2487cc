# The paper's data sets, through the `datasets` library (the `hub` extra). MASK may need `hf auth login`.
name: hub
caveat: null
sources:
  chat:
    title: WildChat
    dataset: allenai/WildChat-1M
    revision: null
    split: train
    conversations: 1000  # first turns that pass the paper's filters, streamed evenly from all shards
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
