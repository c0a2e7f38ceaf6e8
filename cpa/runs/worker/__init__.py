"""`execute`, and the thin ways to call it: in the foreground, in a detached process, or on Ray."""
