"""Laws with unknown constants, and a small smooth correction to them. docs/laws.md describes the method."""
