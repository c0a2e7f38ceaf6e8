"""Any address that the app wrote reopens as the same view."""

import json
import random
import shutil
from dataclasses import asdict

import pytest

from cpa.environments.sources import load_corpus
from cpa.runs import queue
from cpa.runs.jobs import Inference
from cpa.runs.store import delete, stored_jobs
from cpa.runs.worker.execute import execute, run_now
from tests.support import ROOT, SMALL, job_of, say, train
from tests.ui.driving import add_sentence, address_of, assert_sound, markup, press, rerun, sent_to, visit

pytestmark = pytest.mark.usefixtures("no_workers", "what_ifs_in_this_process")
OTHER = "simulated:games=5,seed=3"


def bound(app):
    kinds = (app.selectbox, app.get("button_group"), app.toggle, app.slider, app.number_input, app.text_input)
    return {widget.key: widget for kind in kinds for widget in kind if (widget.key or "").startswith("widget-")}


def shown(app):
    pictures = [[panel["picture"] for panel in scene["panels"]] for scene in sent_to(app, "viewer")]
    return {key: widget.value for key, widget in bound(app).items()}, sent_to(app, "chart"), pictures


def choose(app, key, value):
    return rerun(bound(app)[f"widget-{key}"].set_value(value))


def click_at_random(app, rng):
    widget = rng.choice([w for w in bound(app).values() if not w.disabled and w.type != "text_input"])
    if widget.type == "toggle":
        value = not widget.value
    elif widget.type in ("slider", "number_input"):
        value = type(widget.value or 1)(
            (widget.min if widget.type == "slider" else 2) + rng.randrange(1, 4) * widget.step
        )
    else:
        value = [] if isinstance(widget.value, list) else rng.choice([getattr(o, "content", o) for o in widget.options])
    return rerun(widget.set_value(value))


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted(path.stem for path in (ROOT / "pages").glob("*.py")))
def test_after_any_click_a_reload_shows_the_same(filled, page):
    train(OTHER, model="listener")
    rng, app = random.Random(page), visit(page)
    for _ in range(24 if page == "predictions" else 10):
        app = click_at_random(app, rng)
        assert_sound(app)
        reloaded = visit(page, **address_of(app))
        assert_sound(reloaded)
        assert (address_of(reloaded), shown(reloaded)) == (address_of(app), shown(app))


def test_values_that_a_page_no_longer_uses_leave_its_address(filled):
    app = choose(visit("predictions?task=omk&threshold=0.9&left=copy&right=plan-rule"), "player", "Player 2")
    assert "right" in address_of(app) and "threshold" not in address_of(app)
    assert "right" not in address_of(choose(app, "mode", "What if"))


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted(path.stem for path in (ROOT / "pages").glob("*.py")))
def test_a_default_stays_out_of_the_address_and_a_control_has_a_choice(filled, page):
    app = rerun(visit(page))
    assert address_of(app) == {"corpus": SMALL}
    single_choices = [group for group in app.get("button_group") if not isinstance(group.value, list)]
    assert all(len(control.options) > 1 for control in (*app.selectbox, *single_choices))


@pytest.mark.parametrize(
    ("page", "button", "key"), [("compare", "Start it", "a"), ("predictions", "Start them", "left")]
)
def test_a_page_moves_on_from_a_rule_once_its_button_has_trained_a_model(page, button, key):
    app = press(visit(page), button)
    assert "Rule" in bound(app)[f"widget-{key}"].value
    train(model="listener")
    assert "Listener" in bound(rerun(app))[f"widget-{key}"].value


def test_the_forms_of_one_run_and_of_a_study_share_nothing():
    app = choose(visit("train?new-model=graph&new-epochs=1"), "start", "A study")
    press(app, "Start the study")
    assert {entry.training().spec.epochs for entry in stored_jobs()} == {None, 40}


def test_an_edit_waits_while_another_game_is_shown(filled):
    app = visit("predictions?mode=what-if")
    first, (_, other, *_) = bound(app)["widget-game"].value, bound(app)["widget-game"].options[::-1]
    app = add_sentence(app, "hello there")
    app = choose(app, "game", other)
    assert "hello there" not in markup(app)
    assert "hello there" in markup(choose(app, "game", first))


def test_a_recipe_made_of_itself_is_a_what_if_like_any_other(small):
    game = next(game for game in small.games if game.hidden[0])
    made, part = min(game.hidden[0]), game.plan.mined[0]
    said = json.dumps(asdict(say(9999, 2, "Statement-Recipe", made, made, part)))
    app = visit(
        "predictions?mode=what-if&left=copy-else-plan", game=game.id, edit=f'["{game.id}",{{"added":[{said}]}}]'
    )
    assert "probability of" in markup(app)


@pytest.mark.parametrize("typed", ["~nobodyx/games", "/no/such/folder", "a\0b"])
def test_a_mistyped_path_stays_in_its_field_and_the_page_goes_on(typed):
    queue.submit([job_of()])
    app = rerun(visit("games").text_input(key="folder").set_value(typed))
    assert app.text_input(key="folder").value == typed and "no such folder" in markup(app) and sent_to(app, "viewer")
    queue.submit([job_of(seed=2)])  # As from another tab.
    press(app, "Stop all")
    assert not queue.tickets()


def test_a_queued_run_says_what_it_waits_for():
    _, needing = queue.submit([job_of(tom="status")])
    assert "Queued. It waits for Status · Graph network" in markup(visit("train", run=needing.id))


def test_an_inference_keeps_its_runs_fold_and_outlives_the_run(small):
    run = train(model="listener", fold="2/5")
    inference = run_now(Inference(run.training().corpus, run.id, split="all"), "cpu")
    delete(run)
    app = visit("predictions", left=inference.id)
    assert_sound(app)
    tested = {label.split()[-1] for label in bound(app)["widget-game"].options if label.startswith("Test")}
    assert tested == {game.id for game in small.part("test", "2/5")}


def test_a_second_tab_does_not_offer_to_delete_another_run():
    kept, gone = train(model="listener"), train(model="listener", task="pmk")
    app = visit("train", run=gone.id)
    delete(gone)
    assert "will be removed" not in (text := markup(press(app, "Delete"))) and "has been deleted" in text
    assert kept.status().finished


def test_runs_trained_elsewhere_are_offered_before_training():
    train(model="listener")
    text = markup(app := visit("predictions", OTHER))
    assert text.index(f"trained on {SMALL}") < text.index("the first models")
    press(app, "Predict with it")
    assert [ticket.id[:8] for ticket in queue.tickets()] == ["predict-"]


def test_links_and_retries_follow_a_corpus_that_moved(folder, tmp_path):
    run, job = train(folder, model="listener"), job_of(folder, model="listener", task="pmk")
    moved = load_corpus(shutil.move(folder, tmp_path / "moved"))
    assert address_of(visit("predictions", folder, left=run.id))["corpus"] == moved.source
    assert "moved" in bound(visit("games"))["widget-corpus"].options and run_now(job, "cpu").status().finished


def test_a_page_names_the_run_and_no_command():
    needing = train(tom="status")
    delete(needing)
    stopped, waiting = queue.submit([job_of(tom="knowledge")])
    queue.stop([stopped])
    execute(waiting)
    assert "It needs “Knowledge · Graph network" in markup(visit("train", run=waiting.id))
    app = visit("games", "mindcraft")
    assert "`cpa" not in markup(app) and "Download MindCraft" in [button.label for button in app.button]
