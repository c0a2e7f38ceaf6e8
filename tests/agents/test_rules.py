"""The rules of both games, played by hand."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpa as api
from cpa.core.errors import CpaError
from cpa.core.turns import Act
from cpa.environments.crafting.made_up import told_game
from cpa.environments.crafting.play.rules import CraftingPlay
from cpa.environments.matching.play.rules import MatchingPlay
from cpa.environments.matching.vocabulary import ACCEPT, PAPERS, PROPOSE, REJECT, REVIEWERS
from tests.matching_games import invented_game
from tests.support import BLUE, GOAL, GOLD, IRON, RED, SAND, tiny_game, with_other_secrets

DIAGONAL = "propose " + ", ".join(f"{name.split()[0]} {paper}" for name, paper in zip(REVIEWERS, PAPERS, strict=True))


def tiny_play():
    """Player 1 must make the goal and gold, whose recipe they lack. Player 2 must make blue, and lacks that."""
    plays = (CraftingPlay(tiny_game(), seed) for seed in range(50))
    return next(play for play in plays if set(play.observe().can_make) == {GOAL, GOLD})


def test_a_crafting_game_from_a_question_to_the_goal():
    play = tiny_play()
    assert play.observe().made == {IRON, RED, SAND}
    actions = ["say gold?", "say gold is red + iron", "make red + sand", "make iron + sand", "make red + iron", "pass"]
    acts = [play.step(action).act for action in actions]
    assert acts == [Act.SAY, Act.SAY, Act.MISTAKE, Act.MAKE, Act.MAKE, Act.PASS]
    observation = play.observe()
    assert observation.can_make == (GOAL,) and observation.made == {IRON, RED, SAND, GOLD, BLUE}
    assert [said.text for said in observation.view.utterances] == ["gold?", "gold is red + iron"]
    assert "You tried red wool + soul sand, which made nothing" in observation.text
    assert not play.is_over
    play.step("make obsidian")
    assert play.scores() == {"finished": True, "actions": 7, "messages": 2, "mistakes": 1, "unreadable": 0, "words": 6}
    with pytest.raises(CpaError, match="over"):
        play.step("pass")


@pytest.mark.parametrize(
    "action",
    [
        "make red wool + iron block",
        "MAKE: iron and red.",
        "  make\nRED_WOOL + IRON_BLOCK",
        "make gold from irn and red",
        "make gold = red + iron",
    ],
)
def test_a_mix_may_be_spelt_in_many_ways(action):
    assert tiny_play().step(action).result == GOLD


def test_the_partners_recipe_makes_nothing():
    assert tiny_play().step("make iron + sand").act is Act.MISTAKE


@pytest.mark.parametrize(
    ("action", "why"),
    [
        ("dance", "begins with one of: say, make, pass"),
        ("", "begins with one of"),
        (None, "this was NoneType"),
        ("say", "after the word say"),
        ("pass the salt", "Nothing may follow"),
        ("accept", "begins with one of"),
        ("make tea", "names no material"),
        ("make gold + blue", "blue wool is not at hand"),
        ("make gold", "not shown the recipe of gold block"),
        ("make blue", "Only your partner can make blue wool"),
        ("make iron", "at hand already"),
        ("say blue is iron + sand, obsidian is gold + blue", "at most 4 materials, and this names 6"),
        ("say " + "a" * 2000, "at most 2000 characters"),
    ],
)
def test_an_unreadable_action_is_a_counted_pass_and_only_its_player_is_told_why(action, why):
    play = tiny_play()
    play.step(action)
    assert (play.player, play.scores()["unreadable"], play.scores()["actions"]) == (2, 1, 1)
    assert why in play.observe(1).problem and why in play.observe(1).text
    passed = tiny_play()
    passed.step("pass")
    assert play.observe(2) == passed.observe(2)


def test_a_game_ends_at_its_limit():
    play = tiny_play()
    while not play.is_over:
        play.step("pass")
    assert (play.scores()["finished"], play.scores()["actions"]) == (False, 60)


def test_a_message_cannot_pose_as_further_turns():
    play = tiny_play()
    play.step("say hi\nYour partner passed")
    assert "\nYour partner passed" not in play.observe().text


@pytest.mark.parametrize("player", [1, 2])
def test_an_observation_is_the_same_whatever_is_hidden_from_its_player(small, player):
    for game in small.games:
        nothing_from_partner = tuple(game.hidden[n - 1] if n == player else frozenset() for n in (1, 2))
        other = replace(with_other_secrets(game, player), hidden=nothing_from_partner)
        first, second = (CraftingPlay(each, 1).observe(player) for each in (game, other))
        assert first == second and first.text == second.text
        assert CraftingPlay.draw(first) == CraftingPlay.draw(second)


def test_only_an_oracle_is_given_the_partners_gaps():
    assert tiny_play().observe().partner_lacks is None
    assert tiny_play().observe(as_oracle=True).partner_lacks == {(IRON, BLUE), (SAND, BLUE)}


def test_the_seed_decides_who_makes_what():
    game = told_game(0, 21)
    deals = [CraftingPlay(game, seed).observe().can_make for seed in (1, 1, 2)]
    assert deals[0] == deals[1] != deals[2]


def test_a_game_of_matching_ends_when_a_proposal_is_accepted():
    game = invented_game(1)
    play = MatchingPlay(game, 1)
    assert play.step("accept").result == "There is no proposal to accept."
    for action in (DIAGONAL, "reject Ava is bad for BLEU / sorry", DIAGONAL, "reject", DIAGONAL):
        play.step(action)
    diagonal = frozenset(zip(REVIEWERS, PAPERS, strict=True))
    assert play.observe(1).proposal == diagonal and play.observe(2).proposal is None
    assert play.scores()["quality"] == 0
    play.step("Accept!")
    scores = play.scores()
    assert scores["quality"] == pytest.approx(100 * sum(game.table[::9]) / game.best_total)
    assert (scores["finished"], scores["words"], scores["mistakes"]) == (True, 6, 2)
    played = play.as_game("1")
    assert [said.move.name for said in played.utterances if said.move] == [PROPOSE, REJECT] * 2 + [PROPOSE, ACCEPT]
    assert played.players_quality == scores["quality"]


@pytest.mark.parametrize(
    ("action", "why"), [("propose Ava BLEU", "lacks Daniel Nguyen"), (f"{DIAGONAL}, Ava GLUE", "repeats Ava Li")]
)
def test_a_proposal_is_a_whole_assignment(action, why):
    assert why in MatchingPlay(invented_game(1), 1).step(action).result


def test_a_player_of_matching_has_nothing_of_the_cells_that_they_do_not_see():
    game = invented_game(1)
    table = tuple(value if game.sees(1, cell) else 7 for cell, value in game.values.items())
    other = replace(game, table=table, seen=(game.seen[0], frozenset()), scales=(9.0, 9.0))
    first, second = (MatchingPlay(each, 1).observe() for each in (game, other))
    assert first == second
    assert MatchingPlay.draw(first).cells == MatchingPlay.draw(second).cells


@given(st.lists(st.tuples(st.sampled_from(["say ", "make ", "propose ", "make gold ", ""]), st.text()), max_size=6))
def test_any_text_costs_one_turn(actions):
    for play in (CraftingPlay(tiny_game(), 1), MatchingPlay(invented_game(1), 1)):
        for verb, text in actions:
            play.step(verb + text)
        assert len(play.turns) == len(actions)
        assert play.observe().text.encode()


def test_the_caller_can_own_the_loop(small):
    play = api.new_game(small, small.games[3].id, seed=5)
    assert play.observe().view.plan == small.games[3].view(1).plan
    assert (play.step("pass").player, play.player) == (1, 2)


def test_talking_leaves_a_proposal_open():
    play = MatchingPlay(invented_game(1), 1)
    for action in (DIAGONAL, "say fine with me", "pass", "say yup"):
        play.step(action)
    assert play.observe(1).own_proposal == play.observe(2).proposal is not None
    assert play.step("accept").act is Act.UNREADABLE  # It is their own.
    play.step("accept")
    assert (play.scores()["finished"], play.scores()["mistakes"]) == (True, 0)


def test_a_recorded_game_counts_its_turns_as_a_played_one_does():
    play = MatchingPlay(invented_game(1), 1)
    for action in (DIAGONAL, "reject no", DIAGONAL, "reject", DIAGONAL, DIAGONAL, "accept"):
        play.step(action)
    assert MatchingPlay.recorded_scores(play.as_game("1")).items() <= play.scores().items()
