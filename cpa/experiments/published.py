"""The figures that Bortoletto et al. (2024) published. They come from the real logs, and none is ours."""

from functools import cache
from pathlib import Path

import pandas as pd

SOURCE = "Published by Bortoletto et al. (2024), from the real MindCraft logs; not computed here."
TITLES = {
    1: "ToM tasks by modality",
    2: "CPA with learned ToM features",
    3: "Probing",
    4: "CPA with ground-truth ToM labels",
    5: "ToM tasks, with the baseline as Bara et al. (2023) reported it",
    6: "CPA, with the baseline as Bara et al. (2023) reported it",
}


@cache
def published(table: int) -> pd.DataFrame:
    """Columns: task, model, condition (modalities, ToM subset or probe input), f1 and sd."""
    figures = pd.read_csv(Path(__file__).with_suffix(".csv"), keep_default_na=False, na_values={"sd": [""]})
    return figures[figures["table"] == table].drop(columns="table")
