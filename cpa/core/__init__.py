"""Edges, messages, views, games, corpora and tasks, and what an environment must answer. It knows no game."""
