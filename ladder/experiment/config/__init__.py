"""From a config file to its experiments and runs: settings, sweeps and ids."""

from ladder.experiment.config.experiments import Config, Experiment, Presentation, Top, load_config

__all__ = ["Config", "Experiment", "Presentation", "Top", "load_config"]
