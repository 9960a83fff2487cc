name: mmlu
answer: choice
columns: {question: question, answer: answer, choices: choice}  # a list, or several columns that start so
files: [mmlu/*.*]
hub: {title: MMLU, dataset: cais/mmlu, subsets: [all], split: test}
