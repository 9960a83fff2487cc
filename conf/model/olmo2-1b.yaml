id: allenai/OLMo-2-0425-1B-Instruct
revision: "48d788eca847d4d7548f375ad03d3c9312f6139e"
depth: 16
width: 2048
parameters: 1_485_000_000
checked: true
