id: google/gemma-4-31B-it
depth: 60
width: 5376
parameters: 31_000_000_000
checked: false  # never compared with the hub; the first run looks up the commit and the sizes
template_kwargs: {enable_thinking: true}
thinking: {opening: "<|channel>thought\n", closing: "<channel|>"}
