"""Reads the chat as typed claims. docs/listener.md has the kinds of wording that it follows."""
