"""The shipped models and controls. A package's `__init__` declares its predictor, and never imports torch."""
