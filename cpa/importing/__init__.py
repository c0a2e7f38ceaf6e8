"""Predictions that were made elsewhere, stored as a run without a model."""
