"""What a wording means: one small classifier for both environments, with its weights and training sentences."""
