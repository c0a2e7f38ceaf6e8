"""Which devices this machine has, and why one cannot be used."""
