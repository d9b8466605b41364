"""One module for each rule of report.smk. Its `execute(job)` reads the inputs and writes the output."""
