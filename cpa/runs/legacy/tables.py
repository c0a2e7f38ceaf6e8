"""Brings a stored table of an older format up to today's."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def migrated_table(table: "pd.DataFrame") -> "pd.DataFrame":
    """Before format 3, every edge ran from an ingredient to a product."""
    return table.rename(columns={"ingredient": "source", "product": "target"})
