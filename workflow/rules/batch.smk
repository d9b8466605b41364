rule batch:
    """One cluster submission, which takes many runs through the jobs of runs.smk."""
    input:
        result(".ladder/batches/{batch}.json"),
    output:
        result(".ladder/batches/{batch}.done"),
    log:
        result(".ladder/batches/{batch}.log"),
    threads: 1
    resources:
        mem_mb=batches.megabytes,
        runtime=batches.minutes,
    run:
        driver.run_batch(input[0], output[0], threads)
