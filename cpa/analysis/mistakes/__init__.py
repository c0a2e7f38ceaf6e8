"""Where a predictor goes wrong: by edge, by slice, and against another."""
