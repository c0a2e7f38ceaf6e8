"""The waits that users feel. `make bench` measures them all, in a checkout."""
