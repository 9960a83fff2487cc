executor: local
# `evalaware plan` assumes these.
gpu_memory_gb: 80
read_tflops: 0.1
generate_tflops: 0.05
max_minutes: null
