"""Exhibits as files: CSV, LaTeX, HTML, SVG and PDF."""
