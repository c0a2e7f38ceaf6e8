"""Crafting as a game of turns. docs/agents.md gives the rules."""
