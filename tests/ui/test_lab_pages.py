"""Every page on a lab's own games."""

import shutil

import pytest

import cpa as api
from cpa.runs.jobs import Probing
from cpa.runs.worker.execute import run_now
from tests.lab_games import write_lab
from tests.support import job_of, train
from tests.ui.driving import add_sentence, assert_sound, markup, visit

pytestmark = pytest.mark.usefixtures("no_workers", "what_ifs_in_this_process")
VIEWS = [
    "overview",
    "games?candidates=1&browse=1&search=tomato&question=intention",
    *(f"train?start={kind}" for kind in ("run&new-model=graph", "study", "inference")),
    *(f"predictions?{query}" for query in ("worst=1", "task=pmk&mode=time&second=2", "mode=what-if")),
    *(f"ablations?tab={tab}" for tab in ("features", "partner", "labels", "modalities", "controls")),
    "probing",
    "correlation",
    *(f"compare?task={task}&part={part}" for task in ("omk", "intention") for part in ("games", "slices")),
]


@pytest.fixture(scope="module")
def _trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("lab")
    corpus = write_lab(root / "lab", size=8)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CPA_HOME", str(root / "home"))
        for task in ("omk", "pmk"):
            train(corpus, model="listener", task=task)
            job = job_of(corpus, model="grounded", task=task, tom="knowledge", epochs=1)
            run_now(job, "cpu")
        run_now(Probing(job.corpus, job.spec), "cpu")
        for fold in range(1, 6):
            for options in ({}, {"speakers": False}, {"speakers": False, "chat": False}):
                train(corpus, model="listener", task="pmk", fold=f"{fold}/5", options=options)
    return root


@pytest.fixture
def lab(_trained, home):
    shutil.copytree(_trained / "home", home)
    return _trained / "lab"


@pytest.mark.slow
@pytest.mark.parametrize("view", VIEWS)
def test_a_page_works(lab, view):
    assert_sound(visit(view, lab))


def test_ablations_shows_three_rungs_and_the_step_between_each_two(lab):
    (bars, *_) = api.result_figures(lab, folds=5)["rungs-figure"].data
    table = api.result_tables(lab, folds=5)["partner-model"]
    assert list(table["part"]) == ["hearing the words", "knowing who spoke"]
    assert len(bars.x) == 3 and bars.x[0] < bars.x[2]
    assert "knowing who spoke" in markup(visit("ablations?tab=partner", lab))


def test_what_if_says_how_a_sentence_was_read_or_that_it_was_not(lab):
    game = api.load_corpus(lab).games[0]
    product = next(iter(game.view(1).plan.recipes))
    app = visit("predictions?mode=what-if&player=1", lab, game=game.id)
    assert "Not understood" not in markup(app)
    app = add_sentence(app, f"i know how to make {product}")
    assert f"Partner knows: the recipe of {product}" in markup(app)
    assert "Not understood" in markup(add_sentence(app, "wie bitte"))
