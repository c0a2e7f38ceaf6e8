"""The sentences with which pages open say what their numbers say."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cpa.analysis.experiments.correlation import CorrelationPanel
from cpa.analysis.scores.contrast import Verdict
from cpa.analysis.scores.statistics import SEEDLESS, correlate
from cpa.core.tasks import Task
from cpa.report.words.answers import correlation_answer, effect_sentence, in_a_word, probing_answer
from cpa.report.words.verdicts import sentence_on_sides, verdict_sentence
from tests.analysis.test_statistics import compare

NOISE = stats.zscore(np.arange(40.0), ddof=1) * np.sqrt(40)  # Its mean has a standard error of 1.


def gain(points, error=1.0):
    base = pd.DataFrame([np.full(40, 50.0)], [SEEDLESS])
    return compare({"x": base + points + error * NOISE}, base)["x"]


def test_equivalence_is_shown_with_the_interval_that_it_rests_on():
    near = gain(0.2)
    assert near.verdict is Verdict.EQUIVALENT and near.interval[1] > 2
    assert near.equivalence_interval == pytest.approx(stats.t.interval(0.9, 39, loc=0.2))
    assert verdict_sentence(near).startswith("Equivalent within ±2: +0.2 points (90% interval -1.5 to +1.9")


def test_the_side_that_is_better_is_ahead_by_a_positive_number():
    assert sentence_on_sides(gain(-36.5)).startswith("B is better by 36.5 points (95% interval +34.5 to +38.5")


def test_a_gain_on_one_task_is_not_claimed_for_both():
    gains = {Task.OMK: gain(0), Task.PMK: gain(6)}
    assert in_a_word(list(gains.values()), 2) == "In part."
    assert effect_sentence("telepathy", "Listener", gains) == (
        "For Listener, telepathy helps on what the partner lacks (+6.0 points, 95% interval +4.0 to +8.0), "
        "and makes no difference on what a player lacks (0.0 points, 90% interval -1.7 to +1.7)."
    )


def test_too_little_evidence_is_not_a_no():
    assert in_a_word([gain(0), gain(0, error=5)], 2) == "These runs cannot tell."
    assert in_a_word([gain(0), gain(-6)], 2) == "No."
    assert in_a_word([gain(0), gain(-6)], 4) == "Only 2 of 4 comparisons have their runs."


def panel(tom_f1, gains):
    points = pd.DataFrame({"tom_f1": tom_f1, "gain": gains})
    return CorrelationPanel(Task.STATUS, Task.OMK, points, correlate(tom_f1, gains), (), [])


def test_one_game_makes_no_link():
    lucky = panel([30] * 19 + [60], [0] * 19 + [25])
    assert lucky.fit.p < 0.001 and correlation_answer([lucky]).startswith("No link is shown on 20 test games.")
    assert "there is a link" in correlation_answer([panel(np.arange(20), np.arange(20) + np.arange(20) % 3)])


@pytest.mark.parametrize(("lead", "start"), [(1, "There is little sign"), (5, "It seems so.")])
def test_a_probe_counts_as_ahead_only_beyond_the_margin(lead, start):
    scores = pd.DataFrame(
        {"task": "status", "input": ["ToM model", "OMK model", "majority"], "f1": [60 + lead, 50, 60]}
    )
    assert probing_answer(scores).startswith(start) and f"{60 + lead}.0 against 60.0" in probing_answer(scores)
