"""Finds the predictor that a user means, and asks it about games or changed views."""
