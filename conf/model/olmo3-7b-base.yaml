id: allenai/Olmo-3-1025-7B
depth: 32
width: 4096
parameters: 7_300_000_000
checked: false  # never compared with the hub; the first run looks up the commit and the sizes
chat_template: false
stop_texts: ["\nUser:", "\nSystem:"]  # a base model goes on to write the next turn
