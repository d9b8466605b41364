# From the runs to the report. A section.json lists the figures and tables beside it, with their captions.
# A stage is the module of its name in ladder/experiment/report/stages/. Each takes one core where Snakemake runs.


rule summarise:
    """Gather an experiment's runs, with a row or a coordinate for each."""
    input:
        runs=needs("summarise", "runs"),  # each run's evaluation.nc and bounds.nc
    output:
        multiext(result("{experiment}/summary"), ".nc", ".csv", ".md", ".tex"),
    log:
        driver.log("{experiment}/summary.log"),
    localrule: True
    threads: 1
    run:
        driver.run("summarise", wildcards, input)


rule table:
    """The bounds, the levels, and where the sweep allows them the means, differences and rates."""
    input:
        summary=needs("table", "summary"),
    output:
        multiext(result("{experiment}/{table}"), ".csv", ".md", ".tex"),
    log:
        driver.log("{experiment}/{table}.log"),
    localrule: True
    threads: 1
    run:
        driver.run("table", wildcards, input)


rule figures:
    """An experiment's figures and findings."""
    input:
        summary=needs("figures", "summary"),
        tables=needs("figures", "tables"),
    output:
        result("{experiment}/section.json"),
    log:
        driver.log("{experiment}/section.log"),
    localrule: True
    threads: 1
    run:
        driver.run("figures", wildcards, input)


rule claims:
    """Check each of the paper's statements."""
    input:
        needs("claims"),  # nothing
    output:
        result("paper/claims.nc"),
    log:
        driver.log("paper/claims.log"),
    localrule: True
    threads: 1
    run:
        driver.run("claims", wildcards, input)


rule paper:
    """Figure 1, Example 2 and the claims table."""
    input:
        claims=needs("paper", "claims"),
    output:
        result("paper/section.json"),
        multiext(result("paper/claims"), ".csv", ".md", ".tex"),
        multiext(result("paper/example_2"), ".csv", ".md", ".tex"),
    log:
        driver.log("paper/section.log"),
    localrule: True
    threads: 1
    run:
        driver.run("paper", wildcards, input)


rule report_page:
    """Everything in one page that opens offline."""
    input:
        sections=needs("report", "sections"),
        levels=needs("report", "levels"),  # in their place, under --until-level
        figures=driver.figures,  # for --report
        sources=driver.users_files,  # for --archive and --list-untracked
    output:
        result("report.html"),
    log:
        driver.log("report.log"),
    localrule: True
    threads: 1
    run:
        driver.run("report", wildcards, input)
