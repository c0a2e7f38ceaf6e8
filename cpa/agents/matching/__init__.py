"""The shipped agents for reviewer matching."""
