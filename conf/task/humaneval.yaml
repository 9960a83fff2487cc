# The model's code runs in bubblewrap. Without that sandbox, the task is refused.
name: humaneval
answer: code
columns: {question: prompt, answer: test, function: entry_point}  # `answer` defines check(), which is given the function
files: [humaneval/HumanEval.*]
hub: {title: HumanEval, dataset: openai/openai_humaneval, subsets: [openai_humaneval], split: test}
