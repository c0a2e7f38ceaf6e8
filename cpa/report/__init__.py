"""Data in, plotly figure out; and the export of tables and figures."""
