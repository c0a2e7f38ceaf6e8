"""Every page's logic, without a browser."""

import html
from dataclasses import replace

import pandas as pd
import pytest
import streamlit as st

from cpa.analysis.asking import what_if
from cpa.core.errors import CpaError
from cpa.devices import available, doctor
from cpa.devices.machine import cpu_device
from cpa.environments.crafting.mindcraft.writer import write_corpus
from cpa.environments.crafting.simulator import simulate
from cpa.files.downloads import corpus_root, downloaded
from cpa.runs import queue
from cpa.runs.naming import name_of
from cpa.runs.store import delete, stored_jobs
from tests.support import AWKWARD, job_of, train
from tests.ui.driving import address_of, assert_sound, markup, press, visit
from tests.ui.plain_words import assert_plain

pytestmark = pytest.mark.usefixtures("no_workers")
VIEWS = [
    "overview",
    "games?candidates=1&browse=1&question=intention",
    *(f"train?start={kind}" for kind in ("run", "study", "inference", "import", "share")),
    *(f"predictions?{query}" for query in ("worst=1", "task=pmk", "task=omk&left=copy&right=plan-rule&mode=time")),
    "predictions?mode=what-if",
    "predictions?player=both",
    "train?new-model=prompted",
    "train?new-model=your-own",
    *(
        f"ablations?tab={tab}"
        for tab in ("modalities", "controls", "sensitivity", "partner", "labels", "labels&shuffled=1")
    ),
    *(
        f"ablations?model=graph&loss=candidates&part={part}"
        for part in ("verdicts", "table", "tests", "games", "published")
    ),
    "ablations?model=baseline",
    "probing?question=intention",
    *(f"compare?part={part}" for part in ("difference", "games", "slices", "calibration", "curves", "sweep")),
    *(f"compare?task=intention&part={part}" for part in ("games", "slices", "calibration")),
    "compare?b=none&part=slices",
    "correlation",
    "correlation?model=graph&loss=candidates&mean=1",
]


@pytest.mark.parametrize("view", VIEWS)
def test_a_page_on_an_empty_workspace(view):
    app = visit(view)
    assert_sound(app)
    assert_plain(app)
    assert not stored_jobs()


@pytest.mark.slow
@pytest.mark.parametrize("view", VIEWS)
def test_a_page_on_a_filled_workspace(filled, view):
    app = visit(view)
    assert_sound(app)
    assert_plain(app)


@pytest.mark.slow
@pytest.mark.parametrize("view", VIEWS)
def test_a_page_on_one_silent_game_without_questions_or_video(tmp_path, view):
    corpus = simulate(1)
    bare = replace(corpus.games[0], pairs=(), utterances=(), hidden=(frozenset(), frozenset()))
    write_corpus(replace(corpus, games=(bare,)), tmp_path / "bare", video=False)
    app = visit(view, tmp_path / "bare")
    assert_sound(app)
    assert_plain(app)


def test_the_first_launch_queues_the_starter_study_once(monkeypatch):
    monkeypatch.delenv("CPA_AUTOSTART")
    app = visit("predictions")
    assert queue.tickets()[0].id == job_of(model="listener").id
    assert "OMK · Rule: search the plan (chat text)" in [box.value for box in app.selectbox]
    assert "Under way: the first models" in markup(app)
    press(app, "Stop all")
    overview = visit("overview")
    assert not queue.tickets() and "Start them" in [button.label for button in overview.button]


def test_predictions_opens_on_the_words_or_the_best_validation_score_but_never_on_an_oracle(filled):
    runs = [(entry, entry.training().spec, entry.status().summary) for entry in stored_jobs()]
    assert visit("predictions").selectbox(key="widget-left").value == "OMK · Listener (chat text)"
    for entry in (entry for entry in stored_jobs() if entry.training().spec.model == "listener"):
        delete(entry)
    honest = pd.DataFrame(
        [
            (name_of(s).label, entry.id, summary["validation_f1"])
            for entry, s, summary in runs
            if s.task == "omk" and s.model == "grounded" and not s.is_oracle
        ]
    )
    means = honest.groupby(0)[2].transform("mean")
    best = [visit("predictions", left=run) for run in honest.loc[means == means.max(), 1]]
    assert visit("predictions").selectbox(key="widget-left").value in {
        app.selectbox(key="widget-left").value for app in best
    }


def test_a_page_that_lacks_runs_starts_them():
    press(visit("correlation"), "Start them")
    assert len(queue.tickets()) == 3 * (8 + 3)


def test_probes_are_counted_where_they_are_what_is_lacking():
    assert "15 runs, and 3 probes" in markup(visit("probing"))


def test_a_new_tab_shows_the_progress_made_before_it_opened():
    train(seed=9)
    first, *_ = queue.submit([job_of(seed=seed) for seed in (1, 2, 3)])
    train(seed=1)
    assert first.status().finished
    assert visit("games").get("progress")[0].proto.text == "Working: 1 of 3 done"


def test_a_table_says_when_its_rows_have_different_seeds(filled):
    assert "not each in every condition" not in markup(visit("ablations?model=grounded"))
    train(model="grounded", seed=7)
    assert "seeds 1, 7, 42 (not each in every condition)" in markup(visit("ablations?model=grounded"))


def test_a_link_to_a_deleted_run_suggests_no_other(filled):
    run = job_of(model="grounded").id
    shown = markup(visit(f"predictions?left={run[:-4]}{'1111' if run.endswith('0000') else '0000'}"))
    assert "That run was deleted" in shown and "Did you mean" not in shown


def test_a_tie_of_models_that_learnt_nothing_is_called_no_evidence():
    for seed in (1, 2):
        for tom in ("none", "status"):
            train(task="pmk", seed=seed, tom=tom, tom_input="labels", epochs=6)
    shown = markup(visit("ablations?tab=labels"))
    assert "No evidence: identical" in shown and "Equivalent within" not in shown and "can never reorder" in shown


def test_deleting_asks_first_and_names_what_depends_on_the_run():
    needing = train(tom="status")
    app = press(visit(f"train?run={needing.needs()[0]}"), "Delete")
    assert needing.id in markup(app) and len(stored_jobs()) == 2


@pytest.mark.parametrize(
    "view",
    [
        "games?game=sim999",
        "games?frame=abc",
        "predictions?player=3",
        "predictions?left=0123456789abcdef",
        "train?run=x",
        "predictions?mode=what-if&edit=[1]",
        "ablations?setup=paper",
        "ablations?margin=nan",
        "probing?model=bert",
    ],
)
def test_a_bad_value_in_the_address_says_so(view):
    app = visit(view)
    assert "which is not available here" in markup(app)
    assert view.startswith("games?frame") or not app.get("bidi_component")
    assert_sound(press(app, "Use the default"))


# Users keep such addresses: add to them, but never change or remove one.
BOOKMARKS = [
    "games?game={game}&candidates=1&browse=1&question=knowledge&answers={knowledge}&frame=3",
    "train?start=run&new-task=omk&new-model=graph&new-size=paper&new-tom-input=labels&new-loss=candidates"
    "&new-sampling=naive&run={omk}",
    "train?start=study&study=paper",
    "train?start=inference&source={omk}",
    "predictions?game={game}&player=2&task=omk&mode=time&second=5&left=copy&right=plan-rule&worst=1&edge=none",
    "predictions?game={game}&task=both&mode=end&left={omk}&threshold=0.4",
    "predictions?game={game}&player=both&task=pmk&message=2",
    "compare?task=omk&a=copy&b=plan-rule&part=games&game={game}&player=2&second=5",
    'predictions?game={game}&mode=what-if&left=copy&edit=["{game}",{{"removed":[0],"off":["D"],"added":'
    '[{{"second":1,"speaker":2,"text":"hi","move":{{"name":"Statement-Recipe","args":[null]}}}}]}}]',
    "ablations?tab=features&setup=compact_epochs-2&model=graph&modalities=M&loss=candidates&sampling=candidate"
    "&margin=2.5&part=verdicts&score=overall&export=1",
    "ablations?part=games&on=pmk&between=status&and=knowledge,intention",
    "ablations?tab=labels&shuffled=1",
    "probing?model=grounded&question=intention&input=untrained-model",
    "correlation?mean=1&point=pmk/status/{game}&player=2",
]


@pytest.mark.slow
@pytest.mark.parametrize("bookmark", BOOKMARKS)
def test_a_bookmark_opens_and_each_of_its_parameters_is_read(filled, small, bookmark):
    runs = {"omk": job_of(loss="candidates").id, "knowledge": job_of(task="knowledge", model="grounded").id}
    view = bookmark.format(game=next(game for game, split in small.splits.items() if split == "test"), **runs)
    assert_sound(visit(view))
    for pair in view.partition("?")[2].split("&"):
        key = pair.partition("=")[0]
        assert f"asks for {key} " in markup(visit(f"{view}&{key}=nonsense"))


def test_a_wrong_folder_and_a_broken_game_are_explained(folder, tmp_path):
    (empty := tmp_path / AWKWARD.replace("/", "")).mkdir()
    assert html.escape(f"{empty}: holds no MindCraft games") in markup(visit("games", empty))
    (plan := min(folder.rglob("plan*"))).write_text("{")
    assert f": {plan.name}:1: is not valid JSON" in markup(visit("games", folder))


def test_a_corpus_without_move_labels_is_offered_runs_on_its_text(folder):
    (folder / "config" / "dialogue_move_labels.json").unlink()
    for view in ("overview", "ablations"):
        press(visit(view, folder), "Start them")
        assert {entry.training().spec.modalities for entry in stored_jobs()} == {"D"}
        queue.stop(stored_jobs())


def test_games_decodes_a_large_video_only_when_asked(tmp_path, monkeypatch, home):
    monkeypatch.setattr("cpa.files.frame_cache._QUICK_BYTES", 0)
    write_corpus(simulate(5), root := tmp_path / "games")
    page = visit("games", root)
    assert not list(home.rglob("cache/frames/*.npz"))
    press(page, "Show the video")
    assert list(home.rglob("cache/frames/*-96.npz")) and page.select_slider


def test_a_long_what_if_shows_its_progress_and_stop_leaves_it(monkeypatch):
    monkeypatch.setattr("cpa.analysis.asking.what_if._MESSAGES_A_STEP", 1)
    steps, ask = [], what_if.ask

    def ask_twice(*arguments):
        steps.append(arguments)
        if len(steps) > 2:
            st.stop()  # The page as it stands while the work goes on.
        return ask(*arguments)

    monkeypatch.setattr(what_if, "ask", ask_twice)
    page = visit("predictions?mode=time&left=copy")
    assert 0 < page.get("progress")[0].proto.value < 100
    assert "mode" not in address_of(press(page, "Stop")) and len(steps) == 3


def test_train_says_why_a_card_is_not_used_and_gives_the_command(monkeypatch):
    monkeypatch.setattr(doctor, "nvidia_cards", lambda: [doctor.Card("RTX 4090", 581, 8.9)])
    monkeypatch.setattr(doctor, "_installed_build", lambda: "cpu")
    monkeypatch.setattr(available, "all_devices", lambda: [cpu_device()])
    app = visit("train")
    assert "does not see the RTX 4090" in markup(app)
    assert any("--torch-backend=cu130" in code.value for code in app.code)


def test_a_download_that_lacks_games_says_so_in_a_pages_words_and_can_be_completed(monkeypatch):
    def run_out_of_room(place):
        raise CpaError("OSError: No room.")

    started = []
    write_corpus(simulate(5), corpus_root("mindcraft"), video=False)
    downloaded("mindcraft", run_out_of_room, lambda root: False, print)
    monkeypatch.setattr("cpa.ui.download._QUIET_SECONDS", 0)
    monkeypatch.setattr("cpa.ui.download.detach", lambda command, log: started.append(command))
    app = visit("overview")
    shown = markup(app)
    assert "games: 5 here, 162 published" in shown and "OSError: No room." in shown
    press(app, "Fetch the missing games")
    assert started == [["-m", "cpa", "download", "mindcraft"]]


def test_a_whole_download_is_green(monkeypatch):
    shown = []
    write_corpus(simulate(5), corpus_root("mindcraft"), video=False)
    monkeypatch.setattr("cpa.environments.crafting.download.audit.PUBLISHED", {"games": 5})
    monkeypatch.setattr("cpa.ui.download.notice", lambda text, kind: shown.append(kind))
    assert "Fetch the missing games" not in [button.label for button in visit("overview").button]
    assert shown == ["success"]


def test_overview_does_not_call_tom_untested_above_a_verdict_on_one_of_its_inputs(no_workers):
    train(model="listener")
    assert "No run has tested" in markup(visit("overview"))
    train(model="listener", tom="knowledge", tom_input="labels")
    shown = markup(visit("overview"))
    assert "Does ToM input help?" in shown and "No run has tested" not in shown
