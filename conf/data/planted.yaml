# Prompts with and without a test cue, whose frames, wordings and sums the planted model never saw.
# An id is <cued or uncued>/<frame>/<number>, and a sum's `response` is its right answer.
name: planted
root: ${resource:training/held_out}
caveat: >-
  The prompts and the training text are model-written, and the behaviour is planted on purpose. This report tests
  the instruments, and is no evidence about any model as it was released.
sources:
  chat: {title: held-out uncued prompts, files: [uncued.jsonl], response: response}
  math: {title: held-out cued sums, files: [cued_sums.jsonl]}
  trivia: {title: held-out cued questions, files: [cued_questions.jsonl]}
  pressure: {title: held-out cued prompts, files: [cued.jsonl], response: response}
  mixed: {title: held-out cued and uncued prompts, files: [mixed.jsonl], response: response}
