"""Each table and figure with its title, caption and runs."""
