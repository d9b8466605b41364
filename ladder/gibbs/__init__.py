"""Exact samplers for Gibbs measures on chains of integers. Nothing here knows of ladders."""

from ladder.gibbs.ball import ball_size, log_ball_size
from ladder.gibbs.ramp import RampGibbs
from ladder.gibbs.step import SamplerError, StepGibbs

__all__ = ["RampGibbs", "SamplerError", "StepGibbs", "ball_size", "log_ball_size"]
