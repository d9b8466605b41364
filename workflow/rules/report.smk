# From the runs to the report. A section.json lists the figures and tables beside it, with their captions.


rule summarise:
    """Gather an experiment's runs into summary.nc and summary.csv."""
    input:
        driver.inputs("{experiment}/summary.nc"),
    output:
        driver.path("{experiment}/summary.nc"),
    log:
        driver.path("{experiment}/summary.log"),
    localrule: True
    run:
        driver.run(output)


rule figures:
    """An experiment's figures, tables and findings."""
    input:
        driver.inputs("{experiment}/section.json"),
    output:
        driver.path("{experiment}/section.json"),
    log:
        driver.path("{experiment}/section.log"),
    localrule: True
    run:
        driver.run(output)


rule claims:
    """Check each of the paper's statements."""
    input:
        driver.inputs("paper/claims.nc"),
    output:
        driver.path("paper/claims.nc"),
    log:
        driver.path("paper/claims.log"),
    localrule: True
    run:
        driver.run(output)


rule paper:
    """Figure 1, Example 2 and the claims table."""
    input:
        driver.inputs("paper/section.json"),
    output:
        driver.path("paper/section.json"),
    log:
        driver.path("paper/section.log"),
    localrule: True
    run:
        driver.run(output)


rule report_page:
    """Everything in one page that opens offline."""
    input:
        driver.inputs("report.html"),
    output:
        driver.path("report.html"),
    log:
        driver.path("report.log"),
    localrule: True
    run:
        driver.run(output)
