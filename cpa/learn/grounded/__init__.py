"""Our model: every edge and answer rests on what was said about its materials."""
