# snakemake --profile workflow/profiles/slurm --config cluster=slurm
# The account, the partition and the size of a node are in conf/cluster/slurm.yaml.
executor: slurm
jobs: 500
retries: 2  # each asks for more GPUs, memory and time
local-cores: 4  # jobs at once on the login node
latency-wait: 60  # a shared disk can be slow to show another node's file
slurm-jobname-prefix: evalaware
slurm-pass-command-as-script: true  # `sbatch --wrap` would expand a $ in a path
