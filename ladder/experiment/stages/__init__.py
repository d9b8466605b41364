"""One module per rule. Its `execute(step)` reads the step's inputs, calls the library and writes its output."""
