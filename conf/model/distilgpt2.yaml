id: distilbert/distilgpt2
revision: "2290a62682d06624634c1f46a6ad5be0f47f38aa"
depth: 6
width: 768
parameters: 82_000_000
checked: true
stop_texts: ["\nUser:", "\nSystem:"]  # a base model goes on to write the next turn
