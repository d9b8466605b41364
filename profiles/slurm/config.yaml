# Used on top of profiles/default, which `snakemake` and `ladder run` both find for themselves.
executor: slurm
jobs: 4 # the number of submissions that the runs are packed into
config: [batched=true]
latency-wait: 60
