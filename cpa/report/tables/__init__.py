"""Numbers in, a table of cells out."""
