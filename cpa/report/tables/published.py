"""The figures that Bortoletto et al. (2024) published. They come from the real logs, and none is ours."""

from functools import cache
from pathlib import Path

import pandas as pd

from cpa.analysis.experiments.ablation import measure_label, subset_label
from cpa.analysis.scores.scoreboard import HUMAN
from cpa.core.environment import Environment
from cpa.core.names import Name
from cpa.environments.registry import environments, is_the_papers
from cpa.report.tables.cells import Cell, Cells, Head, grid
from cpa.runs.naming import inputs_in_words
from cpa.runs.spec import tom_subsets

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


_PUBLISHED_MODELS = {
    "graph": "graph network",
    "graph, naive": "graph network, naive sampling",
    "baseline": "LSTM baseline",
}


def _published_name(name: str, environment: Environment) -> Head:
    """A model, a set of modalities, a ToM subset or a probe's input."""
    if name in tom_subsets(environment):
        return subset_label(name)
    if set(name.split("+")) <= set(environment.modalities):
        return Name(name, inputs_in_words(name, environment))
    return Name(name, _PUBLISHED_MODELS.get(name, name))


def published_table(number: int) -> pd.DataFrame:
    environment = next(filter(is_the_papers, environments().values()))
    cells: Cells = {}
    for task, model, condition, score, sd in published(number).itertuples(index=False):
        text = f"{score:.1f}" if pd.isna(sd) else f"{score:.1f} ± {sd:.1f}"
        column = Name(model, _PUBLISHED_MODELS.get(model, model)).within(f"{measure_label(task)}: {{}}")
        is_score = HUMAN.label not in (model, condition)
        row = cells.setdefault(_published_name(condition, environment), {})
        row[column] = Cell(text, {"": score, " sd": sd}, is_score)
    return grid(cells, "condition")
