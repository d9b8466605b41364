"""Running jobs under Snakemake: the plan, staleness, workers, locks, batches and progress."""
