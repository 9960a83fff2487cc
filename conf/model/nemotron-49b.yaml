id: nvidia/Llama-3_3-Nemotron-Super-49B-v1
depth: 80
width: 8192
parameters: 49_900_000_000
checked: false  # never compared with the hub; the first run looks up the commit and the sizes
system_prompt: detailed thinking on
system_prompt_alone: true  # its card wants every other instruction in the user's turn
thinking: {opening: <think>, closing: </think>}
trust_remote_code: true
slow_path: true  # its own code lets nothing replace its attention
environment: ${resource:environments/nemotron.txt}
