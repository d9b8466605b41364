"""Settings, the stages of the workflow, summaries, figures and the report."""
