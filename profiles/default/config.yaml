# `ladder run` puts this profile under any of your own. Without --cores or --jobs, all cores are used.
keep-going: true

# Jobs hand their work to persistent workers, so Snakemake need only wait in a thread.
force-use-threads: true
scheduler: greedy
scheduler-subsample: 16
scheduler-greedy-omit-prioritize-by-temp-and-input: true
# No limit in effect. Snakemake keeps a thread for this long after each round of jobs, so the span is 0.
max-jobs-per-timespan: 1000/0s

# Outputs appear whole or not at all, and ladder holds a lock that dies with its process,
# so a killed run leaves nothing to unlock or to redo.
nolock: true
ignore-incomplete: true

# ladder's own records decide what is stale, with or without .snakemake/.
rerun-triggers: mtime
drop-metadata: true
