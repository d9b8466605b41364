# `ladder run` puts this profile under any of your own. Without --cores or --jobs, all cores are used.
keep-going: true

# Jobs hand their work to persistent workers, so Snakemake need only wait in a thread.
force-use-threads: true
scheduler: greedy
scheduler-subsample: 4 # ladder raises it to the number of cores
scheduler-greedy-omit-prioritize-by-temp-and-input: true
# Snakemake has no flag for no limit, so ladder takes this value to mean that.
max-jobs-per-timespan: 100000/1s

# Outputs appear whole or not at all, and ladder holds a lock that dies with its process,
# so a killed run leaves nothing to unlock or to redo.
nolock: true
ignore-incomplete: true

# ladder's own records decide what is stale, with or without .snakemake/.
rerun-triggers: mtime
drop-metadata: true
