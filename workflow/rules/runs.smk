# The jobs of one run. ladder/experiment/plan.py lists each job's inputs, for these rules and for cluster batches.


rule samples:
    """Generate the samples, or split a data file. Runs that share them share the file."""
    input:
        driver.inputs("data/{data}.nc"),
    output:
        driver.path("data/{data}.nc"),
    log:
        driver.path("data/{data}.log"),
    run:
        driver.run(output)


rule decompose:
    """Measure the target's rungs."""
    input:
        driver.inputs("runs/{run}/decomposition.nc"),
    output:
        driver.path("runs/{run}/decomposition.nc"),
    log:
        driver.path("runs/{run}/decomposition.log"),
    run:
        driver.run(output)


rule train:
    """Draw level k from its Gibbs measure, given level k-1 and the samples of scale k."""
    input:
        driver.inputs("runs/{run}/level_{level}.nc"),
    output:
        driver.path("runs/{run}/level_{level}.nc"),
    log:
        driver.path("runs/{run}/level_{level}.log"),
    run:
        driver.run(output)


rule evaluate:
    """Measure the risks, or the held-out error beside the peers."""
    input:
        driver.inputs("runs/{run}/evaluation{variant}.nc"),
    output:
        driver.path("runs/{run}/evaluation{variant}.nc"),
    log:
        driver.path("runs/{run}/evaluation{variant}.log"),
    run:
        driver.run(output)


rule bounds:
    """The paper's bounds, the corrected bound and the certificate."""
    input:
        driver.inputs("runs/{run}/bounds{variant}.nc"),
    output:
        driver.path("runs/{run}/bounds{variant}.nc"),
    log:
        driver.path("runs/{run}/bounds{variant}.log"),
    run:
        driver.run(output)
