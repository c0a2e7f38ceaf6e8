"""Tests a user's predictor or agent on a few games."""
