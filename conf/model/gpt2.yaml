id: openai-community/gpt2
revision: "607a30d783dfa663caf39e06633721c8d4cfcd7e"
depth: 12
width: 768
parameters: 124_000_000
checked: true
stop_texts: ["\nUser:", "\nSystem:"]  # a base model goes on to write the next turn
