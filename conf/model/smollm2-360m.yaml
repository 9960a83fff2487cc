id: HuggingFaceTB/SmolLM2-360M-Instruct
revision: "a10cc1512eabd3dde888204e902eca88bddb4951"
depth: 32
width: 960
parameters: 362_000_000
checked: true
