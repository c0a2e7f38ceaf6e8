"""What a predictor is, what it declares, and how one is found by name. Nothing here imports torch."""
