id: HuggingFaceTB/SmolLM3-3B
revision: "fcdab600285a1a9288ed2b08a38e2499bb9cca79"
depth: 36
width: 2048
parameters: 3_075_000_000
checked: true
template_kwargs: {enable_thinking: true}
thinking: {opening: <think>, closing: </think>}
