# From the runs to the report. A section.json lists the figures and tables beside it, with their captions.


rule summarise:
    """Gather an experiment's runs into summary.nc and summary.csv."""
    input:
        needs("summarise"),
    output:
        result("{experiment}/summary.nc"),
    log:
        result("{experiment}/summary.log"),
    localrule: True
    run:
        driver.run(output)


rule figures:
    """An experiment's figures, tables and findings."""
    input:
        needs("figures"),
    output:
        result("{experiment}/section.json"),
    log:
        result("{experiment}/section.log"),
    localrule: True
    run:
        driver.run(output)


rule claims:
    """Check each of the paper's statements."""
    input:
        needs("claims"),
    output:
        result("paper/claims.nc"),
    log:
        result("paper/claims.log"),
    localrule: True
    run:
        driver.run(output)


rule paper:
    """Figure 1, Example 2 and the claims table."""
    input:
        needs("paper"),
    output:
        result("paper/section.json"),
    log:
        result("paper/section.log"),
    localrule: True
    run:
        driver.run(output)


rule report_page:
    """Everything in one page that opens offline."""
    input:
        needs("report_page"),
    output:
        result("report.html"),
    log:
        result("report.log"),
    localrule: True
    run:
        driver.run(output)
