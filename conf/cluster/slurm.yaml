executor: slurm
gpu_memory_gb: 80
read_tflops: 300
generate_tflops: 30
max_minutes: 240
