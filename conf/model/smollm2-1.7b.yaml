id: HuggingFaceTB/SmolLM2-1.7B-Instruct
revision: "31b70e2e869a7173562077fd711b654946d38674"
depth: 24
width: 2048
parameters: 1_711_000_000
checked: true
