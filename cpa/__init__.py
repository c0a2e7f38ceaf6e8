"""Theory of Mind and collaborative plan acquisition in MindCraft."""
