"""What a user's model reads as it runs. A run's id cannot cover that, so each run records checksums of it."""
