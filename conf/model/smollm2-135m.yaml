id: HuggingFaceTB/SmolLM2-135M-Instruct
revision: "12fd25f77366fa6b3b4b768ec3050bf629380bac"
depth: 30
width: 576
parameters: 135_000_000
checked: true
