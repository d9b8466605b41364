"""One module for each rule of runs.smk. Its `execute(job)` reads the inputs, calls the library and writes one file."""
