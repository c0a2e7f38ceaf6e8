"""Matching's targets and controls."""

from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

import cpa as api
from cpa.core.game import target_answers, target_edges
from cpa.core.tasks import Task
from cpa.environments.matching.assignment import in_every_best
from cpa.environments.matching.rules import cells_named, own_best
from cpa.environments.matching.vocabulary import PAPERS, REVIEWERS
from tests.matching_games import AVA, CELLS, DANIEL, NOAH, SOFIA, game_with, proposal, response

MINE = {(AVA, "BLEU"): 90, (SOFIA, "GloVe"): 80, (NOAH, "SWAG"): 10}
THEIRS = {(DANIEL, "Electra"): 70, (SOFIA, "GloVe"): 80, (AVA, "GLUE"): 60}


def test_the_targets_are_the_plans_cells_that_one_player_alone_sees():
    game = game_with(MINE, THEIRS)
    assert game.plan_edges == {(AVA, "BLEU"), (DANIEL, "Electra"), (SOFIA, "GloVe")}
    assert target_edges(game, 1, Task.OMK) == target_edges(game, 2, Task.PMK) == {(DANIEL, "Electra")}
    assert target_edges(game, 1, Task.PMK) == {(AVA, "BLEU")}
    assert set(api.candidates(game.view(1), "pmk")) == set(MINE)
    assert set(api.candidates(game.view(1), "omk")) == set(CELLS) - set(MINE)


@pytest.mark.parametrize("seed", range(5))
def test_the_plan_is_what_all_best_assignments_share_by_trying_each(seed):
    table, every = np.random.default_rng(seed).integers(0, 6, (8, 8)), np.array(list(permutations(range(8))))
    totals = table[np.arange(8), every].sum(1)
    best = every[totals == totals.max()]
    shared = {(REVIEWERS[row], PAPERS[best[0, row]]) for row in range(8) if len(set(best[:, row])) == 1}
    assert in_every_best(dict(zip(CELLS, table.ravel().tolist(), strict=True))) == shared


def test_knowledge_asks_about_my_eight_highest_cells_with_ties_by_row_and_column():
    game = game_with(dict.fromkeys(CELLS[5:15], 60) | {CELLS[40]: 61}, {CELLS[40]: 61, CELLS[6]: 60})
    assert [question.subjects for question in game.view(1).questions] == [CELLS[40], *CELLS[5:12]]
    assert target_answers(game, 1, Task.KNOWLEDGE) == ["YES", "NO", "YES", *["NO"] * 5]


def test_the_players_quality_is_that_of_the_proposal_which_was_accepted():
    log = [proposal(1, range(8)), response(2, True), proposal(2, range(7, -1, -1)), response(1, False)]
    assert game_with(MINE, THEIRS, *log).players_quality == pytest.approx(100 * (90 + 70 + 80 + 4 * 50 + 10) / 490)
    assert game_with(MINE, THEIRS, *log[2:]).players_quality is None


def test_ties_fall_at_random_and_the_same_way_each_time():
    view = game_with({}, {}).view(1)
    taken = Counter(cell for number in range(400) for cell in own_best(replace(view, game=str(number))))
    assert len(taken) == 64 and max(taken.values()) < 80 and own_best(view) == own_best(view)


def test_the_rule_pairs_neighbouring_names_within_a_line():
    assert cells_named("Ava BLEU, glue Noah / Sofia / SWAG", REVIEWERS) == [(AVA, "BLEU"), (NOAH, "GLUE")]


def test_the_controls_on_the_real_games_score_as_defined(dialop):
    """Those that break ties, or match names, may differ from the figures that came with the tasks by a few points."""
    table = api.score_table(dialop).set_index(["model", "task"])
    exact = {("all-candidates", "omk"): 13.9, ("all-candidates", "pmk"): 21.3, ("last-proposal", "omk"): 52.2}
    near = {("own-table", "omk"): 12.2, ("own-table", "pmk"): 60.7, ("named-cells", "omk"): 41.3}
    near |= {("named-cells", "pmk"): 69.1, ("named-cells-oracle", "pmk"): 76.3, ("majority", "knowledge"): 59}
    assert table["f1"][list(exact)].round(1).to_dict() == exact
    assert table["f1"][list(near)].to_dict() == pytest.approx(near, abs=3)
    assert round(table["plan_quality"]["last-proposal", "omk"], 1) == 91.7
