"""Measurements in, a `Fit` out. It knows no level, run or config."""
