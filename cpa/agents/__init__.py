"""Players that act. docs/agents.md describes them."""
