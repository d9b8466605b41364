"""The ladder of the preset `gaussian`, in any dimension. docs/gaussian.md describes the method.

Level k works in units of its scale's outer edge, so its samples lie at sizes from 1/β to 1.
"""
