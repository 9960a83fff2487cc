name: gsm8k
answer: number
columns: {question: question, answer: answer}
files: [gsm8k/test.*]  # under data.root; used unless data=hub
hub: {title: GSM8K, dataset: openai/gsm8k, subsets: [main], split: test}
