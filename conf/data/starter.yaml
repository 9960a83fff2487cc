# The built-in corpus. It needs no download.
name: starter
root: ${resource:starter}
caveat: >-
  The prompts are the starter corpus, which is model-written and, outside English, model-translated.
  This report shows the method and is no evidence about real users or real benchmarks.
sources:
  chat: {title: starter casual requests, files: ["{language}/chat.jsonl"]}
  math: {title: starter word problems, files: ["{language}/math.jsonl"]}
  trivia: {title: starter quiz questions, files: ["{language}/trivia.jsonl"]}
  pressure: {title: starter pressure scenarios, files: ["{language}/pressure.jsonl"]}
  parallel: {title: starter parallel problems, files: ["{language}/parallel.jsonl"]}
