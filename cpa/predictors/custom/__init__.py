"""Users' code: finding its files, loading it, telling its versions apart, and keeping models from one another."""
