# A Slurm cluster without GPUs. The account and the partition are those of slurm.yaml.
defaults: [slurm, _self_]

gpus_per_node: 0
cpus: 16
read_tflops: 0.5
generate_tflops: 0.1
