"""Each loss against a value worked by hand."""

from dataclasses import replace
from math import log

import pytest
import torch

from cpa.core.tasks import Task
from cpa.environments.crafting.vocabulary import MATERIALS
from cpa.predictors.grounded.sets import Scores
from cpa.predictors.interface.examples import Inputs, truth_of
from cpa.predictors.neural.predictor import answer_loss
from tests.support import GOLD, IRON, build, tiny_game


def loss_of(model, output):
    game = replace(tiny_game(), duration=10)
    return model.eval().loss([model.encode(Inputs(game.view(1)))], output, [truth_of(game, 1, model.task)]).item()


@pytest.mark.parametrize(
    ("task", "loss", "positives", "negatives"),
    [("omk", "full-plan", 6, 3), ("omk", "candidates", 2, 3), ("pmk", "full-plan", 6, 2), ("pmk", "candidates", 2, 2)],
)
def test_graph_sums_over_its_positives_and_negatives(task, loss, positives, negatives):
    """The plan has 6 edges, of which 2 are missing. OMK has 5 candidates and PMK 4. Each edge gets probability 3/4."""
    expected = positives * log(4 / 3) + negatives * log(4)
    assert loss_of(build(task=task, loss=loss), torch.full((1, 6, 6), log(3))) == pytest.approx(expected)


def test_the_baseline_weighs_missing_edges_tenfold_in_the_plans_rows():
    """3 of the 21 rows count. Of their 63 cells 2 are missing, and the view weighs 2 + 1."""
    side = len(MATERIALS)
    expected = 3 * (2 * 10 * log(4) + 61 * log(4 / 3)) / side**2
    assert loss_of(build(model="baseline"), torch.full((1, 2, side, side), 0.25)) == pytest.approx(expected, rel=1e-4)


def test_grounded_takes_the_true_completions_share():
    """Red is unused, so gold is red with iron, sand or blue."""
    model, game = build(model="grounded"), tiny_game()
    choice = model.encode(Inputs(game.view(1))).choice
    logits = torch.tensor([log(6) * (edge == (IRON, GOLD)) for edge in choice.layout.edges])
    loss = model.edge_head.loss([choice], Scores(logits, logits), [truth_of(game, 1, Task.OMK)])
    assert loss.item() == pytest.approx(-log(6 / (6 + 1 + 1)))


def test_answers_are_averaged_within_a_view_and_then_over_views():
    logits = torch.tensor([[1.0, 1, 2], [1, 1, 2], [1, 1, 6]]).log()
    assert answer_loss(logits, [["YES", "NO"], ["YES"]], ("NO", "MAYBE", "YES")).item() == pytest.approx(
        ((log(2) + log(4)) / 2 + log(4 / 3)) / 2
    )
