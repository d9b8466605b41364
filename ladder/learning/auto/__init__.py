"""The `auto` preset, which knows only the data. docs/auto.md describes the method."""
