"""Findings, captions and terms in plain English."""
