"""Starting and stopping runs, and what the pages say of them."""

import errno
import os

import pytest

from cpa.core.errors import CpaError
from cpa.runs import queue
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import Inference, Probing
from cpa.runs.store import State, StoredJob, delete, stored_jobs
from cpa.runs.worker.execute import execute, run_now
from tests.support import SMALL, job_of, train
from tests.ui.driving import address_of, assert_sound, markup, press, rerun, visit

pytestmark = pytest.mark.usefixtures("no_workers")


def widget(widgets, label):
    return next(one for one in widgets if one.label == label)


def states():
    return {entry.job().spec.task: entry.status().state for entry in stored_jobs()}


def test_stop_also_stops_the_tom_runs_that_only_feed_the_run():
    press(press(visit("train?new-model=grounded&new-tom=status,knowledge"), "Start training"), "Stop")
    assert set(states().values()) == {State.STOPPED} and len(states()) == 3


def test_a_tom_run_goes_on_if_it_was_asked_for_or_feeds_another():
    stopped = job_of(model="grounded", tom="status,knowledge,intention")
    queue.submit([job_of(model="grounded", task="knowledge")])
    queue.submit([*stopped.feeders, stopped, job_of(model="grounded", task="pmk", tom="status")])  # As a study does.
    queue.stop_with_feeders(StoredJob(stopped.id))
    assert {task for task, state in states().items() if state is State.STOPPED} == {"omk", "intention"}


@pytest.mark.parametrize(
    ("typed", "count"),
    [("new-set-rate=0.01, 0.001", 2), ("new-set-width=16,32&new-set-keep=each", 6), ("new-set-rate=[1e-2; 0.01]", 1)],
)
def test_a_list_of_values_starts_a_sweep(typed, count):
    press(visit(f"train?new-model=grounded&{typed}"), "Start training")
    assert len({StoredJob(ticket.id).job().spec.options for ticket in queue.tickets()}) == count


def test_text_is_swept_as_json_and_a_decimal_comma_is_no_list():
    assert "A sweep of 2" in markup(visit('train?new-model=prompted&new-set-name=["a,b", "c"]'))
    assert "sweep of" not in markup(visit("train?new-model=prompted&new-set-name=a,b"))
    for typed in ("rate=0,01", "rate=1,5e-3", "width=1,500"):
        assert "or several" in markup(visit(f"train?new-model=grounded&new-set-{typed}"))
    assert "A sweep of 2" in markup(visit("train?new-model=grounded&new-set-rate=0.1,1e-3"))


def test_a_number_out_of_range_is_refused_every_time_and_nothing_can_start():
    app = visit("train?start=study")
    for _ in range(2):
        app = rerun(widget(app.number_input, "Workers").set_value(99999))
        assert "Workers is 99999" in markup(app) and "Start the study" not in [button.label for button in app.button]
    assert_sound(rerun(widget(app.number_input, "Workers").set_value(2)))


def test_without_its_tom_run_a_run_shows_its_last_predictions_and_offers_to_train_it(what_ifs_in_this_process):
    run = train(model="grounded", tom="status")
    delete(StoredJob(run.needs()[0]))
    app = visit("predictions?mode=time&task=omk", left=run.id)
    assert_sound(app)
    assert "These are its predictions at the end. A ToM run that feeds it was deleted" in markup(app)
    press(app, "Train them again")
    execute(StoredJob(queue.tickets()[0].id), "cpu")
    assert "was deleted" not in markup(rerun(app))


@pytest.mark.parametrize(("key", "typed"), [("new-set-rate", "0,01"), ("new-seed", -1)])
def test_a_refused_value_costs_no_other_field(key, typed):
    app = visit("train?new-model=grounded&new-epochs=3&new-fold=2/5")
    field = (app.text_input if isinstance(typed, str) else app.number_input)(key=f"widget-{key}")
    app = rerun(field.set_value(typed))
    assert "Start training" not in [button.label for button in app.button]
    assert widget(app.text_input, "Fold").value == "2/5"
    field = (app.text_input if isinstance(typed, str) else app.number_input)(key=f"widget-{key}")
    press(rerun(field.set_value("0.01" if isinstance(typed, str) else 2)), "Start training")
    (spec,) = (entry.training().spec for entry in stored_jobs())
    assert (spec.epochs, spec.fold) == (3, "2/5")


def test_a_form_is_as_it_was_left_after_a_look_at_another():
    app = visit("train?new-model=grounded&new-epochs=3")
    for form in ("A study", "One run"):
        app = rerun(widget(app.get("button_group"), "Start").set_value(form))
    assert widget(app.number_input, "Most epochs").value == 3


def test_the_run_on_show_stays_when_another_finishes():
    for task in ("omk", "pmk"):
        train(model="listener", task=task)
    app = visit("train")
    shown = widget(app.selectbox, "Run").value
    train(model="listener", task="status")
    assert widget(rerun(app).selectbox, "Run").value == shown


def test_none_is_a_fold():
    press(visit("train?new-fold=None"), "Start training")
    assert [entry.training().spec.fold for entry in stored_jobs()] == [None]


def test_an_imports_refusal_stays_until_the_user_does_something_else():
    app = visit("train?start=import&import-fold=none")
    app = press(rerun(app.file_uploader(key="predictions").set_value(("p.csv", b"a,b\n1,2", "text/csv"))), "Import")
    train(model="listener")
    assert "p.csv: has no table of predictions" in markup(rerun(app))
    assert "has no table" not in markup(rerun(widget(app.text_input, "Name").set_value("theirs")))


def test_failed_runs_are_shown_with_their_cause_and_can_be_tried_again(monkeypatch):
    def fail(*_):
        raise CpaError("The encoder cannot be downloaded. Connect this machine.")

    monkeypatch.setattr("cpa.runs.worker.execute._work", fail)
    app = press(visit("correlation"), "Start them")
    for ticket in queue.tickets():
        execute(StoredJob(ticket.id))
    shown = markup(rerun(app))
    assert "33 of 33 failed" in shown and "feature. The encoder cannot be downloaded. Connect this machine." in shown
    assert "Not yet run" not in shown
    assert "Under way" in markup(press(app, "Try again"))


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_on_a_drive_without_locks_a_run_fails_and_says_why(monkeypatch, cpa, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    assert "No file can be locked" in markup(press(visit("train"), "Start training")) and not queue.tickets()
    assert "Set CPA_HOME" in cpa("train", "--task", "omk", "--model", "listener", "--corpus", SMALL).err


def test_worst_games_first_is_off_for_a_predictor_with_one_game(small):
    run = train("simulated:games=5,seed=9", model="listener")
    game = small.games[0].id
    inference = run_now(Inference(CorpusRef.to(small), run.id, game))
    app = visit("predictions?worst=1", left=inference.id, game=game)
    assert "Worst games first" not in [switch.label for switch in app.toggle]


def test_a_predictor_opens_on_a_game_that_it_has_predicted_on(small):
    run = train("simulated:games=5,seed=9", model="listener")
    inference = run_now(Inference(CorpusRef.to(small), run.id, split="validation"))
    app = visit("predictions", left=inference.id, task="omk")
    assert widget(app.selectbox, "Game").value.startswith("Validation") and "has not predicted" not in markup(app)


@pytest.mark.slow
def test_each_point_of_correlation_opens_on_its_own_player(filled):
    def opened(app, place):
        points = widget(app.selectbox, "Open a game")
        return rerun(points.set_value(points.options[place]))

    app = opened(visit("correlation?player=2"), 1)
    app.query_params["player"] = "2"
    assert "player" not in address_of(opened(rerun(app), 2))


@pytest.mark.slow
def test_probing_and_correlation_say_when_a_model_learnt_nothing(monkeypatch):
    monkeypatch.setattr(
        "cpa.analysis.scores.conditions.Condition.learnt_nothing", property(lambda self: self.task == "status")
    )
    for task in ("omk", "pmk"):
        train(model="grounded", task=task, tom="status")
    job = job_of(model="grounded")
    run_now(Probing(job.corpus, job.spec), "cpu")
    for page in ("probing", "correlation"):
        assert "This model learnt nothing on Status, so" in markup(visit(page))
