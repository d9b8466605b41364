"""A law with unknown constants, and its smooth correction."""
