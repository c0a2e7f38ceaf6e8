from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpa.core.decoding import best_independent_edges
from cpa.core.events import Mention
from cpa.core.tasks import edge_f1
from cpa.environments.extensions.grounding import Grounding
from cpa.environments.matching.environment import MATCHING
from cpa.predictors import mentions_in
from cpa.predictors.mentions import EDGE_FORM_WIDTH, _spans, named_edges
from tests.matching_games import AVA, DANIEL, NOAH, chat, game_with, proposal
from tests.support import GOLD, IRON, RED, say, tiny_game


def clear(script):
    mentions = mentions_in(game_with({}, {}, *chat(script)).view(1))
    assert all(len(mention.form) == EDGE_FORM_WIDTH for mention in mentions)
    return [(m.edge, m.said.speaker, m.text, m.earlier_text) for m in mentions if m.is_clear]


def test_a_mention_marks_its_ends_and_blanks_other_names():
    assert clear("2 Ava beats Noah at GLUE") == [
        ((NOAH, "GLUE"), 2, "something beats x at y", ""),
        ((AVA, "GLUE"), 2, "x beats something at y", ""),
    ]


def test_an_answer_takes_its_other_end_from_the_question():
    assert clear("1 Who for GLUE? | 2 Daniel, I think") == [((DANIEL, "GLUE"), 2, "x,", "who for y?")]


def test_names_that_are_far_apart_make_no_mention():
    assert clear("1 Who for GLUE? | 2 hm | 1 well? | 2 Daniel") == []


def test_whole_clauses_do_not_clearly_name_each_others_ends():
    assert [edge for edge, *_ in clear("1 Ava for GLUE / Noah for SWAG")] == [(AVA, "GLUE"), (NOAH, "SWAG")]


def test_in_crafting_only_known_edges_and_candidates_are_mentioned():
    view = tiny_game(say(5, 2, "Statement-Recipe", text="gold is red and iron")).view(1)
    assert [(m.edge, m.text) for m in mentions_in(view)] == [
        ((RED, GOLD), "y is x and something"),
        ((IRON, GOLD), "y is something and x"),
    ]


def test_no_clause_ends_within_a_name():
    assert list(_spans("St. Ives. Go", [Mention("St. Ives", 0, 8)])) == [(0, 9), (10, 12)]


def test_proposals_name_their_cells_only_for_a_model_that_reads_them():
    view = game_with({}, {}, *chat("1 Ava for SWAG"), proposal(2, range(8))).view(1)
    assert len(named_edges(view, Grounding.of(MATCHING))) == 9
    assert named_edges(view.without("M"), Grounding.of(MATCHING)) == {(AVA, "SWAG")}


@given(st.lists(st.floats(0, 1), max_size=6))
def test_the_chosen_edges_have_nearly_the_best_expected_f1(chances):
    worlds = [frozenset(np.flatnonzero(world)) for world in product((0, 1), repeat=len(chances))]
    weights = [np.prod([p if n in world else 1 - p for n, p in enumerate(chances)]) for world in worlds]

    def expected(chosen):
        return sum(weight * edge_f1(chosen, world) for world, weight in zip(worlds, weights, strict=True))

    chosen = frozenset(np.flatnonzero(best_independent_edges(np.array(chances))))
    assert expected(chosen) == pytest.approx(max(map(expected, worlds)), abs=1.5)


def test_an_edge_below_one_half_is_accepted_if_it_is_the_best_bet():
    assert best_independent_edges(np.array([0.1, 0.45, 0.4])).tolist() == [False, True, True]
    assert not best_independent_edges(np.array([0.05, 0.1])).any()
