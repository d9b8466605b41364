# The jobs of one run. `needs(rule, name)` gives the input of that name, as the plan declares it for these rules
# and for cluster batches alike. An input that is up to date is left out of a real run's graph.
# A stage is the module of its name in ladder/experiment/stages/. Memory and time are estimated from the run's size.


rule samples:
    """Generate the samples, or split a data file. Runs that share them share the file."""
    input:
        needs("samples"),  # nothing
    output:
        result("data/{data}.nc"),
    log:
        result("data/{data}.log"),
    threads: 1
    resources:
        mem_mb=megabytes("samples"),
        runtime=minutes("samples"),
    run:
        driver.run("samples", wildcards, input)


rule decompose:
    """Measure the target's rungs."""
    input:
        needs("decompose"),  # nothing
    output:
        result("runs/{run}/decomposition.nc"),
    log:
        result("runs/{run}/decomposition.log"),
    threads: 1
    resources:
        mem_mb=megabytes("decompose"),
        runtime=minutes("decompose"),
    run:
        driver.run("decompose", wildcards, input)


rule train:
    """Train level k, from level k-1 and the samples of scale k."""
    input:
        previous=needs("train", "previous"),  # level_{k-1}.nc; the first level has none
        samples=needs("train", "samples"),  # data/{data}.nc
        decomposition=needs("train", "decomposition"),  # if the method knows the target
    output:
        result("runs/{run}/level_{level}.nc"),
    log:
        result("runs/{run}/level_{level}.log"),
    threads: 1
    resources:
        mem_mb=megabytes("train"),
        runtime=minutes("train"),
    run:
        driver.run("train", wildcards, input)


rule evaluate:
    """Measure the risks, or the held-out error beside the peers."""
    input:
        model=needs("evaluate", "model"),  # the last level
        samples=needs("evaluate", "samples"),
    output:
        result("runs/{run}/evaluation{variant}.nc"),
    log:
        result("runs/{run}/evaluation{variant}.log"),
    threads: 1
    resources:
        mem_mb=megabytes("evaluate"),
        runtime=minutes("evaluate"),
    run:
        driver.run("evaluate", wildcards, input)


rule bounds:
    """The paper's bounds, the corrected bound and the certificate."""
    input:
        model=needs("bounds", "model"),
        samples=needs("bounds", "samples"),
        decomposition=needs("bounds", "decomposition"),
    output:
        result("runs/{run}/bounds{variant}.nc"),
    log:
        result("runs/{run}/bounds{variant}.log"),
    threads: 1
    resources:
        mem_mb=megabytes("bounds"),
        runtime=minutes("bounds"),
    run:
        driver.run("bounds", wildcards, input)
