# This machine. Its cores, memory and GPUs are found when a run starts.
executor: local
max_minutes: null
retries: 0
preflight_minutes: 60  # a run with more planned work for models first tries its data, tokenizers and judges

# `evalaware plan` assumes these.
gpus_per_node: 0  # if this machine has no GPU, it prices one that has so many
gpu_memory_gb: 80
read_tflops: null  # null is 300 on a GPU and 0.1 on a CPU, or 0.6 in native bfloat16
generate_tflops: null  # null is 30 on a GPU and 0.05 on a CPU, or 0.4 in native bfloat16
slow_path_share: 0.25  # of that speed, for a model that sets slow_path
bench: null  # the saved output of `evalaware bench --only thinking`, whose speeds replace those two
