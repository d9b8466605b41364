cores: all
keep-going: true

# Jobs hand their work to persistent workers, so Snakemake need only wait in a thread.
force-use-threads: true
scheduler: greedy
scheduler-subsample: 16
scheduler-greedy-omit-prioritize-by-temp-and-input: true
max-jobs-per-timespan: 100000/1s

# Outputs appear whole or not at all, and ladder holds a lock that dies with its process,
# so a killed run leaves nothing to unlock or to redo.
nolock: true
ignore-incomplete: true

# Run ids and stamp files decide what is stale, with or without .snakemake/.
rerun-triggers: mtime
drop-metadata: true
