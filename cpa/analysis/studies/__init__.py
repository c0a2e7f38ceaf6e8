"""Grids of runs, and what they will cost."""
