# This machine. Its cores, memory and GPUs are found when a run starts.
executor: local
max_minutes: null
retries: 0

# `evalaware plan` assumes these.
gpu_memory_gb: 80
read_tflops: 0.1
generate_tflops: 0.05
bench: null  # the saved output of `evalaware bench --only thinking`, whose speeds replace those two
