"""Scored predictions, grouped and compared: controls, statistics and slices."""
