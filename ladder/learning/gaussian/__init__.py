"""The ladder of the preset `gaussian`, in any dimension. docs/gaussian.md describes the method.

`levels` trains the frozen levels, of `layer`s chosen by `selection`. Level k works in units of its scale's outer edge,
so its samples lie at sizes from 1/β to 1. `revision` then fits all the levels together, as a `process` whose `kernel`
is chosen by `tuning`.
"""
