"""Conditions, questions and exports of a hosted study."""

import json
from collections import Counter

import pandas as pd
import pytest

import cpa as api
from cpa.agents import registry
from cpa.core.errors import CpaError
from cpa.core.tasks import MINDCRAFT_TOM_TASKS, Task
from cpa.core.turns import Unreadable
from cpa.environments.matching.vocabulary import PAPERS, REVIEWERS
from cpa.files.workspace import home
from cpa.people import exports, moves, participants, sittings, withdrawal
from cpa.people.moves import Move
from cpa.people.results import StudyResults
from cpa.people.screen import screen
from cpa.predictors.scoring import human_score
from tests.people.playing import arrive, design_of, filled, holding, play_out, say
from tests.ui.driving import assert_sound, markup, press, sent_to, visit
from tests.ui.plain_words import assert_plain


def with_agents(corpus, *names, **changes):
    partners = {name: None if name == "person" else registry.find(name, corpus.environment.name) for name in names}
    return design_of(corpus, partners, **changes)


def test_conditions_stay_balanced_and_get_the_same_plans(small):
    design = with_agents(small, "person", "belief", "silent")
    counts = Counter(dict.fromkeys(design.partners, 0))
    for number in range(30):
        counts[arrive(design, f"p{number}").condition] += 1
        assert max(counts.values()) - min(counts.values()) <= 2
    games = sittings.of_study("pilot")
    plans = {name: [(game.origin_game, game.seed) for game in games if game.condition == name] for name in counts}
    assert plans["person"][:4] == plans["belief"][:4] == plans["silent"][:4] and len(set(plans["belief"])) > 4


def test_the_first_condition_is_drawn_at_random(small):
    designs = [with_agents(small, "belief", "silent", name=f"study {number}") for number in range(25)]
    assert {arrive(design, "p").condition for design in designs} == {"belief", "silent"}


def test_a_plan_that_somebody_left_is_given_out_again(small):
    design = with_agents(small, "silent")
    first = arrive(design, "a")
    moves.leave(first.game, first.player)
    assert sittings.load(arrive(design, "b").game).slot == 0
    assert [row["state"] for row in StudyResults.of(design.study).participant_rows] == ["left", "under way"]


def test_a_screen_has_its_players_part_alone_and_no_sign_of_the_condition(small, matching):
    for name, corpus in (("crafting", small), ("matching", api.load_corpus(matching))):
        seated = arrive(with_agents(corpus, "belief", name=name), "a")
        sitting = sittings.load(seated.game)
        shown, part = screen(sitting, seated.player), corpus.game(sitting.origin_game).part(seated.player)
        edges = [edge for edge in shown["picture"]["edges"] if edge.get("seen", True) or edge["value"]]
        assert {(edge["source"], edge["target"]) for edge in edges} == part.edges
        assert not any(edge["inPlan"] for edge in shown["picture"]["edges"])
        assert not any(word in json.dumps(shown) for word in ("belief", "agent", sitting.origin_game))


def test_both_players_answer_before_the_game_goes_on(small):
    design = design_of(small)
    arrive(design, "a")
    game = arrive(design, "b").game
    say(game, "hi")
    say(game, "hello")
    first, second = (sittings.load(game).questions(player) for player in (1, 2))
    assert all(
        ("other player" in one.wording) != ("other player" in two.wording)
        for one, two in zip(first, second, strict=True)
    )
    with pytest.raises(Unreadable):
        moves.make(game, 1, Move(turn=2, answers=["YES", "YES", "YES"]))
    moves.make(game, 1, Move(turn=2, answers=["YES", "NO", "NOT_SURE"]))
    with pytest.raises(moves.Outdated):
        say(game, "too soon")
    moves.make(game, 2, Move(turn=2, answers=["YES", "MAYBE", "NOT_SURE"]))
    play_out(game)
    (exported,) = api.load_corpus(exports.export(design.study)[0]).games
    assert exported.paired_answers(Task.KNOWLEDGE)[:2] == [("MAYBE", "NO"), ("NO", "MAYBE")]
    asked = exported.view(1).questions[0].second
    assert [said.text for said in exported.view(1).until(asked).utterances] == ["hi", "hello"]


def test_the_papers_study_runs_on_a_crafting_export_with_a_human_score(small, cpa):
    design = with_agents(small, "person", "belief")
    games = filled(design, 12)
    place, _ = exports.export(design.study)
    corpus = api.load_corpus(place)
    assert not (corpus.simulated or corpus.skipped) and corpus.environment.has_clock
    splits_by_plan = {(game.origin_game, corpus.splits[game.name]) for game in games}
    assert len(splits_by_plan) == len({game.origin_game for game in games})
    for sitting in games:
        game = corpus.game(sitting.name)
        assert len(game.paired_answers(Task.STATUS)) == len(game.pairs) * (1 if sitting.agent else 2) > 0
    assert all(human_score(corpus.games, task) is not None for task in MINDCRAFT_TOM_TASKS)
    planned = cpa("study", "paper", "--corpus", place, "--dry-run", "--json").json
    assert {run["state"] for run in planned if "video" not in (run["reason"] or "")} == {"planned"}
    api.train(corpus, task="pmk", model="graph", modalities="M", tom="knowledge", epochs=1)

    assert not holding("prolific-", place)
    turns = pd.read_csv(place / "turns.csv")
    assert turns.groupby("game")["seconds"].is_monotonic_increasing.all()
    assert set(turns["played_by"]) == {
        "belief",
        *(each.pseudonym for each in participants.of_study("pilot") if each.game),
    }


def test_in_matching_people_guess_what_a_model_is_asked(matching):
    design = with_agents(api.load_corpus(matching), "silent")
    (sitting,) = filled(design, 1)
    (game,) = api.load_corpus(exports.export(design.study)[0]).games
    truths = [answer.answer for answer in game.answers(Task.KNOWLEDGE) if answer.player == sitting.agents_side]
    assert game.paired_answers(Task.KNOWLEDGE) == [(truth, "NO") for truth in truths]


def test_one_browser_can_join_two_studies_and_a_study_keeps_its_design(small):
    for name in ("pilot", "main"):
        participants.consent(design_of(small, name=name), "ann", "token")
    with pytest.raises(CpaError, match="another --consent"):
        design_of(small, consent="Other words.")
    assert design_of(small, most_games=5).most_games == 5


def test_the_last_questions_stay_open_when_the_partner_leaves(matching):
    design = design_of(api.load_corpus(matching))
    arrive(design, "a")
    game = arrive(design, "b").game
    moves.make(game, 1, Move(turn=0, chosen={row: [paper] for row, paper in zip(REVIEWERS, PAPERS, strict=True)}))
    moves.make(game, 2, Move(turn=1, press="accept"))
    moves.leave(game, 1)
    assert sittings.load(game).awaited == [2] and play_out(game).is_complete


def test_conditions_are_compared_by_plan(small):
    design = with_agents(small, "helpful", "tell-all")
    games = filled(design, 8)
    results = StudyResults.of(design.study)
    (contrast,) = results.contrasts(results.outcomes[0]).values()
    turns = {name: sum(len(game.turns) for game in games if game.condition == name) for name in design.partners}
    assert len(contrast.games) == 4 and contrast.difference == (turns["helpful"] - turns["tell-all"]) / 4 < 0


def test_withdrawing_a_participant_takes_their_id_too_and_leaves_the_partner_a_code(small):
    design = design_of(small)
    filled(design, 2)
    withdrawal.withdraw("prolific-0")
    assert not holding("prolific-0", home()) and not sittings.of_study("pilot")
    (partner,) = participants.of_study("pilot")
    assert partner.code and partner.dismissed == f"{participants.WITHDRAWN} (finished)"


@pytest.mark.slow
@pytest.mark.parametrize("environment", ["crafting", "matching"])
def test_the_dashboard_shows_a_study_and_opens_its_games(environment, small, matching, no_workers):
    assert "Nobody has played" in markup(visit("people"))
    corpus = small if environment == "crafting" else api.load_corpus(matching)
    games = filled(with_agents(corpus, "person", "helpful"), 7)
    for view in ("people", "people?part=games", "people?part=participants"):
        app = visit(view)
        assert_sound(app)
        assert_plain(app)
    assert "person minus helpful" in markup(visit("people"))
    press(visit("people"), f"Export {len(games)} games as a corpus")
    (place,) = exports.in_workspace()
    assert sent_to(visit("predictions", place), "viewer")
    assert_sound(visit("ablations", place))
    assert str(place) in markup(press(visit("people?part=games"), "Delete for good"))
    assert len(api.load_corpus(place).games) == len(games) - 1
