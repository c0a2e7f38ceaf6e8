"""The shipped agents for crafting."""
