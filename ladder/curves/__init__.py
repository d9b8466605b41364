"""Fitting curves and laws: arrays in, a fitted curve out. docs/auto.md describes the method."""
