"""The smooth curve of one input: a chain, and the built-in laws that compete with it."""
