"""Verdicts in plain sentences."""

from collections import Counter

import pandas as pd

from cpa.analysis.experiments.ablation import Ablation, measure_label, subset_label
from cpa.analysis.scores.contrast import Verdict
from cpa.core.tasks import MINDCRAFT_TOM_TASKS
from cpa.report.words.verdicts import disagreement, verdict_sentence
from cpa.runs.naming import TOM_INPUT_NAMES
from cpa.ui import show
from cpa.ui.text import notice


def tie_note(ablations: list[Ablation]) -> None:
    """Says when the subsets tie or nearly do, and why."""
    sentences = []
    tied = [ablation for ablation in ablations if ablation.all_tied]
    if tied:
        done = min(len(ablation.contrasts) for ablation in tied)
        planned = len(tied[0].family.subsets) - 1
        subsets = (
            "Every choice of ToM input"
            if done == planned
            else f"Each choice of ToM input that has run ({done} of {planned})"
        )
        tasks = ", ".join(measure_label(ablation.measure) for ablation in tied)
        sentences.append(f"{subsets} ties with no ToM on {tasks}, in every game and finished seed.")
    shares = [share for ablation in ablations for share in ablation.accepted.values()]
    if shares and min(shares) >= 90:
        sentences.append(f"This model accepts {min(shares):.0f}% or more of the candidates, whatever its ToM input.")
    idle = [
        measure_label(ablation.measure)
        for ablation in ablations
        if ablation.contrasts and all(difference.untrained for difference in ablation.contrasts.values())
    ]
    if idle:
        sentences.append(
            f"On {', '.join(idle)} it learnt nothing that beats accepting every candidate, "
            "so this is no evidence on ToM."
        )
    if sentences:
        notice(" ".join([*sentences, ablations[0].family.predictor.tie_note]))


def sentences(ablation: Ablation) -> None:
    rows = [
        (subset_label(subset), f"{verdict_sentence(difference)} {disagreement(difference)}")
        for subset, difference in ablation.contrasts.items()
    ]
    show.table(pd.DataFrame(rows, columns=[f"{measure_label(ablation.measure)} with", "against no ToM"]), wrap=True)


def headlines(ablations: list[Ablation]) -> None:
    """A row an ablation: the sentence for its fullest subset, and the count of verdicts over all its subsets."""
    rows = []
    for ablation in ablations:
        if not ablation.contrasts:
            continue
        subset = max(ablation.contrasts, key=ablation.family.subsets.index)
        name = "all three" if subset == ",".join(MINDCRAFT_TOM_TASKS) else subset_label(subset)
        counts = Counter(difference.verdict for difference in ablation.contrasts.values())
        rows.append(
            {
                "model": ablation.family.name,
                "task": measure_label(ablation.measure),
                "ToM input": f"{TOM_INPUT_NAMES[ablation.family.tom_input]}: {name}",
                "against no ToM": verdict_sentence(ablation.contrasts[subset]),
                "all choices of input": ", ".join(
                    f"{verdict}: {counts[verdict]}" for verdict in Verdict if counts[verdict]
                ),
            }
        )
    if rows:
        has_several_subsets = len(ablations[0].family.tom_tasks) > 1
        show.table(pd.DataFrame(rows).drop(columns=[] if has_several_subsets else "all choices of input"), wrap=True)
