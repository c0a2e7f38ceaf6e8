"""Which runs and games count, their scored rows, and the difference of two scores."""
