"""Getting an answer out of a saved notebook, without running the rest of it.

`cells` reads the file, `statements` parses the cells, `slicing` selects the statements that an
answer depends on, and `program` runs them.
"""
