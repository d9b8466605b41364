# Used on top of profiles/default, which `snakemake` and `ladder run` both find for themselves.
executor: slurm
jobs: 4 # the number of submissions that the runs are packed into
latency-wait: 60
