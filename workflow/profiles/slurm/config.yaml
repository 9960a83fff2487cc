# The account, the partition and the limits are in conf/cluster/slurm.yaml.
executor: slurm
keep-going: true  # one model that fails must not stop the others
scheduler: greedy
local-cores: 4  # jobs at once on the login node
latency-wait: 60  # a shared disk can be slow to show another node's file
slurm-jobname-prefix: evalaware
slurm-pass-command-as-script: true  # `sbatch --wrap` would expand a $ in a path
