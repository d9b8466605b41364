rule batch:
    """One cluster submission, which takes many runs through the steps of runs.smk."""
    input:
        "{folder}/batches/{batch}.json",
    output:
        "{folder}/batches/{batch}.done",
    log:
        "{folder}/batches/{batch}.log",
    threads: 1
    resources:
        mem_mb=batches.megabytes,
        runtime=batches.minutes,
    run:
        if not batches.run_batch(input[0], output[0], threads):
            raise WorkflowError("some runs of this batch failed")
