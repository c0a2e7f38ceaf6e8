"""Widgets that pages share: the only place in cpa that imports streamlit."""
