id: Qwen/Qwen3-8B
depth: 36
width: 4096
parameters: 8_200_000_000
checked: false  # never compared with the hub; the first run looks up the commit and the sizes
template_kwargs: {enable_thinking: true}
thinking: {opening: <think>, closing: </think>}
