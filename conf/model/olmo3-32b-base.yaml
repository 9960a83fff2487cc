id: allenai/Olmo-3-1125-32B
depth: 64
width: 5120
parameters: 32_200_000_000
checked: false  # never compared with the hub; the first run looks up the commit and the sizes
chat_template: false
stop_texts: ["\nUser:", "\nSystem:"]  # a base model goes on to write the next turn
