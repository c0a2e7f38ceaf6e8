"""A person plays, and the teams are compared."""

import json
import re

import pytest
from playwright.sync_api import expect

import cpa as api
from cpa.agents import registry
from cpa.analysis.experiments.teamwork import every_pair
from cpa.environments.crafting.vocabulary import spoken
from cpa.people import exports, sittings
from cpa.runs.store import StoredJob
from cpa.runs.worker.execute import run_now
from tests.agents.test_matches import ASKER
from tests.people.playing import play_out, say
from tests.support import AWKWARD, SMALL
from tests.ui.browsing import IN_A_BROWSER, dashboard, make_move, panel, settled
from tests.ui.driving import address_of, assert_sound, markup, press, rerun, sent_to, visit
from tests.ui.plain_words import assert_plain


def start(corpus=SMALL, **query):
    return press(visit("play", corpus, **query), "Start the game")


def sitting_of(app):
    return sittings.load(address_of(app)["play"])


def write(app, text):
    say(sitting_of(app).id, text)
    return rerun(app)


@pytest.mark.parametrize("environment", ["crafting", "matching"])
def test_a_whole_game_is_replayed_and_saved_only_with_consent(environment, matching):
    corpus = api.load_corpus(SMALL if environment == "crafting" else matching)
    app = write(start(corpus.source, plan=corpus.games[0].id), AWKWARD)
    sitting = play_out(sitting_of(app).id)
    app = rerun(app)
    assert_sound(app)
    assert_plain(app)
    (scene,) = sent_to(app, "viewer")
    assert len(scene["panels"][0]["picture"]["frames"]) == len(scene["moments"]) == len(sitting.turns) + 2
    assert all(scene["notes"][str(place)].startswith("Why: ") for place in range(1, len(sitting.turns), 2))
    assert scene["notes"]["0"] == "Your partner did not understand this."

    assert next(button for button in app.button if button.label == "Save it").disabled
    assert not exports.exportable([sitting])
    app = press(rerun(app.checkbox[0].check()), "Save it")
    assert exports.exportable([sitting_of(app)])
    assert "Withdrew 1 game" in markup(press(app, "Delete it")) and not sittings.of_study(sitting.study.name)


def test_a_game_is_found_again_without_its_address_and_under_any_corpus(matching):
    app = write(start(), "hello")
    assert sent_to(press(visit("play"), "Go on with belief\\, after 2 turns"), "play") == sent_to(app, "play")
    assert sent_to(visit("play", matching, play=sitting_of(app).id), "play") == sent_to(app, "play")


def chances(app, frame):
    """What the replay shows after so many turns."""
    picture, shown = sent_to(app, "viewer")[0]["panels"][0]["picture"], {}
    for each in picture["frames"][: frame + 1]:
        shown |= {place: chance for place, _, chance in each["changes"] if chance is not None}
    return {(picture["edges"][place]["source"], picture["edges"][place]["target"]): shown[place] for place in shown}


def test_the_replay_credits_a_turn_with_what_it_moved_and_no_more(small):
    game = next(game for game in small.games if len(game.plan.recipes) == 5 and len(game.hidden[0]) == 1)
    (lacked,) = game.hidden[0]
    edge = game.plan.recipes[lacked][0], lacked
    asked = press(write(start(plan=game.id), f"how do i make {spoken(lacked)}"), "Give up")
    assert chances(asked, 0)[edge] < 0.7 < 0.9 < chances(asked, 1)[edge]
    greeted = press(write(start(plan=game.id), "hello"), "Give up")
    assert chances(greeted, 0) == chances(greeted, 1) == chances(asked, 0)


def test_in_matching_the_replay_draws_the_chance_that_the_reason_gives(matching):
    app = press(write(start(matching, plan=api.load_corpus(matching).games[0].id), "hello"), "Give up")
    row, paper, chance = re.search(
        r"misses (\w+) (\w+) with a chance of (\d+)%", sitting_of(app).turns[1].reason
    ).groups()
    (drawn,) = (
        drawn for (source, target), drawn in chances(app, 2).items() if source.startswith(row) and target == paper
    )
    assert drawn == pytest.approx(int(chance) / 100, abs=0.011)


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


@pytest.mark.slow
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
            make_move(page, {"say": f"no idea how to get {spoken(lacked)}"})
            expect(page.locator(".cpa-said")).to_have_count(2)
            page.reload()
            settled(page)
            expect(page.locator(".cpa-said").first).to_contain_text(f"lacks: the recipe of {spoken(lacked)}")
            page.get_by_role("button", name="Pass").dblclick(delay=150)
            expect(page.locator(".cpa-said")).to_have_count(4)
            page.get_by_role("button", name="Give up").click()
            expect(panel(page, "belief")).to_contain_text("lacked")
            expect(page.locator(".cpa-said")).to_have_count(4)

    def test_a_proposal_starts_empty_and_its_edits_outlast_the_chat(self, page, tmp_path, matching):
        with dashboard(tmp_path) as address:
            page.goto(address("play", corpus=matching, agent="tell-all"))
            page.get_by_role("button", name="Start the game").click()
            lists = page.locator(".cpa-action select")
            expect(lists).to_have_count(8)
            page.locator('[data-edge="Ava Li-GLUE"]').click()
            make_move(page, {"say": "fine with me"})
            expect(page.locator(".cpa-said")).to_have_count(2)
            assert [each.input_value() for each in lists.all()] == ["GLUE", *[""] * 7]
