"""Reading, writing, fetching and simulating MindCraft corpora."""
