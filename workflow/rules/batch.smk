rule batch:
    """One cluster submission, which takes many runs through the jobs of runs.smk."""
    input:
        "{folder}/.ladder/batches/{batch}.json",
    output:
        "{folder}/.ladder/batches/{batch}.done",
    log:
        "{folder}/.ladder/batches/{batch}.log",
    threads: 1
    resources:
        mem_mb=batches.megabytes,
        runtime=batches.minutes,
    run:
        if not batches.run_batch(input[0], output[0], threads):
            raise WorkflowError("some runs of this batch failed")
