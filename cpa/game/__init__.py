"""Plans, games, views and tasks. Imports nothing else of ours."""
