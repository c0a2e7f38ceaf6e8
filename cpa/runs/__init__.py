"""Specs, jobs, the store that keeps their results, and the queue."""
