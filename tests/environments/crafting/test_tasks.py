from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from cpa.core.edits import Edit
from cpa.core.game import target_answers, target_edges
from cpa.core.tasks import Task, edge_f1, weighted_f1
from cpa.core.view import candidates
from cpa.environments.crafting.plan import Node, Plan
from cpa.environments.crafting.simulator import simulate
from cpa.environments.crafting.vocabulary import ARGUMENTS, MATERIALS, MOVES, YES_NO
from cpa.predictors.graph.model import naive_candidates
from tests.support import BLUE, GOAL, GOLD, IRON, RED, SAND, say, tiny_game, with_other_secrets


def test_the_vocabulary_has_the_published_sizes_and_order():
    assert (len(MATERIALS), len(MOVES), len(ARGUMENTS)) == (21, 35, 39)
    assert list(MATERIALS) == sorted(MATERIALS)


def test_targets_are_the_hidden_recipes():
    game = tiny_game()
    assert target_edges(game, 1, Task.OMK) == target_edges(game, 2, Task.PMK) == {(RED, GOLD), (IRON, GOLD)}
    assert target_edges(game, 1, Task.PMK) == {(IRON, BLUE), (SAND, BLUE)}


def test_candidates_follow_the_degrees_of_the_players_own_plan():
    view = tiny_game().view(1)
    assert set(candidates(view, Task.OMK)) == {(start, GOLD) for start in (GOAL, BLUE, IRON, RED, SAND)}
    assert set(candidates(view, Task.PMK)) == {(GOLD, GOAL), (BLUE, GOAL), (IRON, BLUE), (SAND, BLUE)}


def test_a_material_that_serves_four_recipes_is_no_candidate():
    chain = [Node(MATERIALS[n], recipe=(MATERIALS[n + 1], SAND)) for n in range(4)]
    plan = Plan((*chain, Node(MATERIALS[4]), Node(SAND, mine="OAK_PLANKS")))
    starts = {start for start, _ in candidates(replace(tiny_game().view(1), plan=plan), Task.OMK)}
    assert starts == set(MATERIALS[:4])


def test_naive_sampling_draws_as_many_unknown_pairs_and_repeats():
    view = tiny_game().view(1)
    drawn = naive_candidates(view, 1)
    assert len(set(drawn)) == 5
    assert not set(drawn) & view.plan.edges
    assert drawn == naive_candidates(view, 1) != naive_candidates(view, 2)


def test_edge_f1_by_hand():
    assert edge_f1({1, 2, 3}, {3, 4}) == 40
    assert edge_f1(set(), set()) == 100
    assert edge_f1(set(), {1}) == 0


@given(st.lists(st.tuples(st.sampled_from(YES_NO), st.sampled_from(YES_NO)), min_size=1))
def test_weighted_f1_agrees_with_scikit_learn(pairs):
    answers, guesses = zip(*pairs, strict=True)
    expected = 100 * f1_score(answers, guesses, average="weighted", zero_division=0)
    assert weighted_f1(answers, guesses) == pytest.approx(expected)


def test_a_view_is_the_same_whatever_the_secrets():
    for game in simulate(10, 1).games:
        changed = with_other_secrets(game, 1)
        assert changed != game
        assert changed.view(1) == game.view(1)


def test_the_order_of_a_plan_file_does_not_reach_a_view():
    goal, *rest = tiny_game().plan.nodes
    assert Plan((goal, *reversed(rest))).materials == tiny_game().plan.materials


def test_the_label_is_the_partners_answer_at_the_partners_second():
    game = simulate(1, 1).games[0]
    assert target_answers(game, 1, Task.KNOWLEDGE) == [pair.record(2).answers[1] for pair in game.pairs]
    assert [q.second for q in game.view(1).questions] == [pair.record(2).second for pair in game.pairs]


def test_an_edit_changes_a_copy():
    chat = say(5, 1, "OPENING"), say(20, 2, "CLOSING"), say(60, 2, "OPINION")
    view, extra = tiny_game(*chat).view(1), say(10, 2, "APOLOGY")
    edited = Edit(removed=(0,), added=(extra,), until=30).apply(view)
    assert ([said.move for said in edited.utterances], edited.duration) == ([extra.move, chat[1].move], 31)
    assert [said.move for said in view.utterances] == [said.move for said in chat]
    assert [said.move for said in Edit(off=("M",)).apply(view).utterances] == [None] * 3
