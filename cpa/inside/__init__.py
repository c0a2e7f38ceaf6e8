"""Looks inside a network: probes read its sites, and erasure and steering edit them. docs/inside.md has the method."""
