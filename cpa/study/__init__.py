"""Studies: grids of specs, their order and their cost."""
