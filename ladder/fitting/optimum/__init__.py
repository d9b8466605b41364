"""The lowest or highest point of a fit."""
