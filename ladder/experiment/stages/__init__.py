"""One module for each rule of runs.smk. Its `execute(job)` reads the inputs, calls the library and writes one file."""

from ladder.compat.moves import old_modules

__path__.append(old_modules(__name__))
