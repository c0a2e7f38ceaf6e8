"""Fetching the real MindCraft corpus, and checking it against what was published."""
