"""Studies, ablations, correlation, the positive control, and asking a predictor about other views."""
