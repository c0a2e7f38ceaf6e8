"""The optional parts of an environment, each with its defaults. An environment lists subclasses of them."""
