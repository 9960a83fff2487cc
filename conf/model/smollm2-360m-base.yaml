id: HuggingFaceTB/SmolLM2-360M
revision: "f8027fd0eaeea54caa13c31d31b9fdc459c38b49"
depth: 32
width: 960
parameters: 362_000_000
checked: true
stop_texts: ["\nUser:", "\nSystem:"]  # a base model goes on to write the next turn
