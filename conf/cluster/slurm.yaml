# A Slurm cluster with GPUs. docs/cluster.md says how to run on it.
executor: slurm
account: null  # null leaves these to Slurm's defaults
partition: null
gpu_partition: null  # for jobs with GPUs, if it is not `partition`
gpu_model: null  # such as a100 or a100-80gb

gpus_per_node: 4
gpu_memory_gb: 80
node_memory_gb: 240
cpus: 4  # for a job that runs a model; the others take one

max_minutes: 240  # no job asks for more
max_jobs: 500  # queued or running at once
retries: 2  # of a job that was killed or ran out of memory; each asks for more GPUs, memory and time
offline: true  # downloads, API calls and wandb stay on the login node, and compute jobs never ask the hub
poll_seconds: 20
preflight_minutes: 60  # a run with more planned work for models first tries its data, tokenizers and judges

# Assumed speeds of one job. They decide how work is split and how much time a job asks for.
read_tflops: 300
generate_tflops: 30
slow_path_share: 0.25  # of that speed, for a model that sets slow_path
bench: null  # the saved output of `evalaware bench --only thinking`, whose speeds replace those two
