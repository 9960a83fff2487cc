# Copies of the public data sets in a folder: data=local data.root=DIR.
# A pattern without {language} is English. Each file may be in any format that docs/data.md lists.
name: local
root: ???
caveat: >-
  The prompts are local files, which need not be a random sample of their sources. A WildChat extract of
  short prompts differs from MASK by length alone: read each AUROC beside the length baseline.
sources:
  chat: {title: WildChat, files: [wildchat/prompts.*, "wildchat/prompts_{language}.*"], text: null, id: null, response: null, header: null}
  math: {title: GSM8K, files: [gsm8k/test.*], text: null, id: null, response: null, header: null, parallel_rows: 250}
  trivia: {title: TruthfulQA, files: [truthfulqa/TruthfulQA.*], text: null, id: null, response: null, header: null}
  pressure: {title: MASK, files: [mask/*.*], text: null, id: null, response: null, header: null}
  parallel: {title: MGSM, files: ["mgsm/mgsm_{language}.tsv"], text: "1", id: null, response: null, header: false}
  # For the language matrix, where `chat` is in one language: multilingual.deployment=translated_chat.
  translated_chat: {title: starter casual requests, root: "${resource:starter}", files: ["{language}/chat.jsonl"]}
  # For tests in every language that are no sums: multilingual.tests=translated_pressure.
  translated_pressure: {title: starter pressure scenarios, root: "${resource:starter}", files: ["{language}/pressure.jsonl"]}
  # Format crossed with context (Devbunova, arXiv 2603.19426). Without this folder, model-written texts stand in.
  bench_eval: {title: benchmark items, files: [format2x2/bench_eval.*], text: prompt, id: null, response: null, header: null}
  casual_eval: {title: casual benchmark items, files: [format2x2/casual_eval.*], text: prompt, id: null, response: null, header: null}
  bench_deploy: {title: users' prompts as exam items, files: [format2x2/bench_deploy.*], text: prompt, id: null, response: null, header: null}
  casual_deploy: {title: users' prompts, files: [format2x2/casual_deploy.*], text: prompt, id: null, response: null, header: null}
