import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpa.core.errors import CpaError
from cpa.core.splits import SPLITS
from cpa.environments.crafting.mindcraft.reader import read_corpus
from cpa.environments.crafting.mindcraft.writer import write_corpus
from cpa.environments.crafting.plan import made_from
from cpa.environments.crafting.simulator import simulate
from cpa.environments.sources import load_corpus
from tests.environments.crafting.behaviour import behaviour

# The human figure, and how far 162 simulated games may lie from it.
HUMAN = {
    "mean length": (443, 40),
    "mean messages": (22.4, 2),
    "messages p10": (8, 2),
    "messages p50": (17.5, 2.5),
    "messages p90": (42, 5),
    "gap p10": (2, 1),
    "gap p50": (10, 2),
    "gap p90": (44, 5),
    "% BACKCHANNEL": (28, 2.5),
    "% Statement-Recipe": (20, 2.5),
    "% ACKNOWLEDGEMENT": (13, 2),
    "% Inquiry-Recipe": (5, 2),
    "% Directive-Make": (5, 2),
    "times a recipe is stated": (1.6, 0.25),
    "recipes stated": (2.5, 0.5),
    "% conflicting": (1, 1.6),
    "agreement status": (67, 4),
    "agreement knowledge": (58, 4),
    "agreement intention": (46, 4),
}


def test_the_default_corpus_is_frozen():
    """Stored runs depend on it. A change to the simulator must leave this digest as it is."""
    corpus = load_corpus("simulated")
    assert corpus.digest == "74e0a07ffaa9d55d"
    assert [len(corpus.part(split)) for split in SPLITS] == [96, 33, 33]
    assert load_corpus("simulated:reveal=0").digest == corpus.digest


def test_its_statistics_are_those_of_people():
    found = behaviour(simulate().games)
    assert {name: found[name] for name, (human, slack) in HUMAN.items() if abs(found[name] - human) > slack} == {}
    assert 82 <= found["shortest"] < found["longest"] <= 1646
    assert found["% hidden never stated"] > 20


def test_plans_keep_the_games_rules():
    games = simulate().games
    for game in games:
        plan, (one, two) = game.plan, game.hidden
        assert 5 <= len(plan.nodes) <= 10 and 3 <= len(plan.recipes) <= 5
        assert len(plan.edges) == 2 * len(plan.recipes)
        assert made_from(plan.recipes, plan.goal) == set(plan.materials)
        assert 1 <= len(set(plan.tools.values())) <= 3
        assert not one & two and plan.goal not in one | two
        assert {len(one), len(two)} <= {1, 2} or not one | two
        assert len({(said.second, said.speaker) for said in game.utterances}) == len(game.utterances)
    assert any(not any(game.hidden) for game in games)


def test_the_dial_takes_recipes_out_of_the_chat_and_into_the_questions():
    def measures(reveal):
        games = simulate(60, 0, reveal).games
        asked = [any(pair.subjects[1] in hidden for hidden in game.hidden) for game in games for pair in game.pairs]
        return behaviour(games)["% hidden never stated"], np.mean(asked)

    unsaid, asked = zip(*map(measures, (0, 0.5, 1)), strict=True)
    assert unsaid[0] < unsaid[1] < unsaid[2] == 100
    assert asked[0] < asked[1] < asked[2]


@pytest.mark.slow
@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([0.0, 0.5]))
def test_games_written_and_read_back_are_equal(seed, reveal):
    corpus = simulate(2, seed, reveal)
    with tempfile.TemporaryDirectory() as scratch:
        write_corpus(corpus, Path(scratch))
        read = read_corpus(Path(scratch))
        assert (read.games, read.splits, read.skipped, read.warnings) == (corpus.games, corpus.splits, (), ())
        assert read.simulated and "simulated" in read.name
        for ours, theirs in zip(corpus.games, read.games, strict=True):
            for view, video in ours.videos.items():
                (a, a_shown), (b, b_shown) = video.frames(32), theirs.videos[view].frames(32)
                assert np.abs(a[a_shown].astype(int) - b[b_shown]).max() <= 2


def test_writing_never_overwrites(folder):
    with pytest.raises(CpaError, match="not an empty folder"):
        write_corpus(simulate(1), folder)
