"""Settings, the stages of the workflow, summaries, figures and the report."""

from ladder.compat.moves import old_modules

__path__.append(old_modules(__name__))
