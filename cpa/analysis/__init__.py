"""Controls, score tables, statistics, probes and correlation."""
