"""Numbers from runs. It words no finding: `report` does."""
