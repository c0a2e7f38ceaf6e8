"""Users' code: the one loader of models, agents and environments, and the process that it runs in."""
