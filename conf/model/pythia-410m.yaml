id: EleutherAI/pythia-410m
revision: "9879c9b5f8bea9051dcb0e68dff21493d67e9d4f"
depth: 24
width: 1024
parameters: 405_000_000
checked: true
stop_texts: ["\nUser:", "\nSystem:"]  # a base model goes on to write the next turn
