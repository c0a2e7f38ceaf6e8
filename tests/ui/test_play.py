"""A person plays, and the teams are compared."""

import json
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import cpa as api
from cpa.agents import registry
from cpa.agents.shipped import shipped_class
from cpa.environments.crafting.vocabulary import spoken
from cpa.experiments.teamwork import every_pair
from cpa.runs import sittings
from cpa.runs.store import StoredJob
from cpa.runs.worker.execute import run_now
from tests.agents.test_matches import ASKER
from tests.support import AWKWARD, SMALL
from tests.ui.browsing import IN_A_BROWSER, dashboard, panel, settled
from tests.ui.driving import address_of, assert_sound, markup, press, rerun, sent_to, visit
from tests.ui.plain_words import assert_plain


def start(corpus=SMALL, **query):
    return press(visit("play", corpus, **query), "Start the game")


def write(app, text):
    return rerun(app.chat_input[0].set_value(text))


def sitting_of(app):
    return sittings.load(address_of(app)["play"])


def play_to_the_end(app, corpus):
    """`helpful` stands in for the person, and types into the chat box."""
    person = shipped_class("helpful", corpus.environment.name)()
    while not (play := sitting_of(app).play(corpus)).is_over:
        app = write(app, person.act(play.observe()).removeprefix("say "))
        assert_sound(app)
        assert_plain(app)
    assert play.is_finished
    return app


@pytest.mark.parametrize("environment", ["crafting", "matching"])
def test_a_whole_game_is_replayed_and_saved_only_with_consent(environment, matching):
    corpus = api.load_corpus(SMALL if environment == "crafting" else matching)
    game = corpus.games[0]
    app = play_to_the_end(write(start(corpus.source, plan=game.id), AWKWARD), corpus)
    sitting = sitting_of(app)
    (scene,) = sent_to(app, "viewer")
    assert len(scene["panels"][0]["picture"]["frames"]) == len(scene["moments"]) == len(sitting.turns) + 2
    assert all(scene["notes"][str(place)].startswith("Why: ") for place in range(1, len(sitting.turns), 2))
    assert scene["notes"]["0"] == "Your partner did not understand this."

    assert next(button for button in app.button if button.label == "Save it").disabled
    assert not sittings.people_corpora()
    app = press(rerun(app.checkbox[0].check()), "Save it")
    (folder,) = sittings.people_corpora()
    (saved,) = api.load_corpus(folder).games
    assert saved.utterances[0].text == AWKWARD and saved.missing_edges(1) == game.missing_edges(1)
    assert list(pd.read_csv(folder / "turns.csv")["played_by"][:2]) == ["person", "belief"]

    press(app, "Delete it")
    assert not sittings.people_corpora() and not sittings.exists(sitting.id)


def test_saved_games_gather_in_one_corpus(small):
    for game in small.games[:3]:
        sitting = sittings.begin(small, game, 1, registry.find("silent", "crafting"))
        sittings.act(sitting.id, small, f"say {game.id}")
        sittings.save(sittings.load(sitting.id), small)
    gathered = api.load_corpus(sittings.people_corpus(small))
    assert [game.utterances[0].text for game in gathered.games] == [game.id for game in small.games[:3]]


def test_the_browser_gets_nothing_that_is_hidden_from_the_person(small, matching):
    game = small.games[0]
    (scene,) = sent_to(start(plan=game.id), "viewer")
    picture = scene["panels"][0]["picture"]
    assert {(edge["source"], edge["target"]) for edge in picture["edges"]} == game.part(1).edges != game.plan_edges
    game = api.load_corpus(matching).games[0]
    (scene,) = sent_to(start(matching, plan=game.id), "viewer")
    cells = scene["panels"][0]["picture"]["edges"]
    assert [cell["value"] for cell in cells] == [value or 0 for value in game.part(1).values]
    assert not any(cell["inPlan"] for cell in cells)


def test_a_reload_loses_nothing_and_a_refused_action_costs_no_turn(small):
    too_soon = f"make {spoken(small.games[0].plan.goal)} and {spoken(small.games[0].plan.mined[0])}"
    app = write(write(start(side="2", plan=small.games[0].id), "hello"), too_soon)
    assert "It is still your turn" in markup(app) and len(sitting_of(app).turns) == 3
    app = press(app, "Send it as a message")
    assert sitting_of(app).turns[3].turn.text == too_soon
    assert sent_to(visit("play", play=sitting_of(app).id), "viewer") == sent_to(app, "viewer")


def test_the_replay_shows_the_belief_from_the_message_that_moved_it(small):
    game = next(game for game in small.games if len(game.plan.recipes) == 5 and len(game.hidden[0]) == 1)
    (lacked,) = game.hidden[0]
    app = press(write(start(plan=game.id), f"how do i make {spoken(lacked)}"), "Give up")
    picture = sent_to(app, "viewer")[0]["panels"][0]["picture"]
    chances = [
        chance for place, _, chance in picture["frames"][1]["changes"] if picture["edges"][place]["target"] == lacked
    ]
    assert len(chances) == 2 and min(chances) > 0.9


def test_a_proposal_is_made_with_the_form(matching):
    app = press(start(matching, agent="silent"), "Propose")
    assert "You finished with Silent" in markup(app)


def test_a_users_agent_plays_once_it_is_added_and_a_link_cannot_name_a_file(small):
    assert "not available here" in markup(visit("play", agent=ASKER)) and not registry.named()
    app = visit("play", side="2", plan=small.games[0].id)
    next(box for box in app.text_input if box.label == "Agent").set_value(ASKER)
    app = press(press(app, "Add it"), "Start the game")
    sitting = sitting_of(app)
    assert sitting.agent.name == "Asker" and len(sitting.turns) == 1
    press(visit("play"), "Remove Asker")
    assert not registry.named()


@pytest.mark.parametrize("asked", ["0123456789ab", "../launched"])
def test_an_unknown_game_is_refused(asked):
    assert "It was deleted" in markup(visit("play", play=asked))


def test_the_teams_are_offered_and_then_shown(no_workers, small):
    app = visit("play?part=teams")
    assert "45 pairs" in markup(app)
    assert_plain(app)
    press(app, "Let them play")
    matches = every_pair(small, 1)
    assert all(StoredJob(match.id).status().active for match in matches)
    for match in matches:
        run_now(match)
    turns = api.play("belief", "silent", SMALL)["actions"]
    assert re.search(f"Belief with Silent</td><td>20 of 20</td><td>{turns:.2f}<", markup(visit("play?part=teams")))
    for view in ("play?part=teams", "play?part=teams&show=partner-model&metric=mistakes", "play?part=teams&show=two"):
        app = visit(view)
        assert_sound(app)
        assert_plain(app)
    assert json.loads(sent_to(app, "chart")[0]["figure"])["data"]
    assert "Browse them" in markup(press(app, "Open A's games as a corpus"))
    for view in ("overview", "compare", f"train?run={matches[0].id}"):
        assert_sound(visit(view))


class TestInABrowser:
    pytestmark = IN_A_BROWSER

    def test_a_typed_question_is_answered_and_survives_a_reload(self, page, tmp_path, small):
        game = small.games[0]
        (lacked, *_) = sorted(game.hidden[0])
        with dashboard(tmp_path) as address:
            page.goto(address("play", plan=game.id))
            page.get_by_role("button", name="Start the game").click()
            expect(panel(page, "own")).to_contain_text("yours")
            box = page.get_by_test_id("stChatInputTextArea")
            box.fill(f"no idea how to get {spoken(lacked)}")
            box.press("Enter")
            expect(page.locator(".cpa-said")).to_have_count(2)
            page.reload()
            settled(page)
            expect(page.locator(".cpa-said").first).to_contain_text(f"lacks: the recipe of {spoken(lacked)}")
            page.get_by_role("button", name="Give up").click()
            expect(panel(page, "belief")).to_contain_text("F1")
