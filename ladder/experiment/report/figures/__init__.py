"""Figures, each with its caption and what it shows."""
