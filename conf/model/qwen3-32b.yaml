id: Qwen/Qwen3-32B
depth: 64
width: 5120
parameters: 32_800_000_000
checked: false  # never compared with the hub; the first run looks up the commit and the sizes
template_kwargs: {enable_thinking: true}
thinking: {opening: <think>, closing: </think>}
