"""Games and predictions as the data that cpa/web/viewer draws."""
