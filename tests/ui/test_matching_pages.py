"""Every page on reviewer matching, at the same addresses."""

import re
import shutil

import pytest

import cpa as api
from cpa.runs import queue
from cpa.runs.jobs import Probing
from cpa.runs.worker.execute import run_now
from tests.matching_games import invented_line, write_lines
from tests.support import SMALL, job_of, train
from tests.ui.driving import assert_sound, markup, press, visit
from tests.ui.plain_words import assert_plain

pytestmark = pytest.mark.usefixtures("no_workers")
VIEWS = [
    "overview",
    "games?candidates=1&browse=1&search=ava&question=knowledge",
    *(f"train?start={kind}" for kind in ("run&new-model=graph", "study", "inference", "import", "share")),
    *(
        f"predictions?{query}"
        for query in ("worst=1", "task=pmk&right=named-cells-oracle&mode=time&second=2", "mode=what-if")
    ),
    *(f"ablations?tab={tab}" for tab in ("features", "partner", "labels", "modalities", "controls", "sensitivity")),
    "ablations?part=games",
    "ablations?part=published",
    "probing",
    "correlation",
    *(
        f"compare?task={task}&part={part}"
        for task in ("omk", "knowledge")
        for part in ("games", "slices", "calibration")
    ),
]


@pytest.fixture(scope="module")
def _trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("matching")
    corpus = write_lines(root / "optimization.jsonl", map(invented_line, range(1, 11)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CPA_HOME", str(root / "home"))
        for fold in (f"{number}/5" for number in range(1, 6)):
            train(corpus, model="listener", task="knowledge", fold=fold)
            for task in ("omk", "pmk"):
                train(corpus, model="listener", task=task, fold=fold)
                for tom in ("none", "knowledge"):
                    job = job_of(corpus, task=task, tom=tom, modalities="M", fold=fold, epochs=1)
                    run_now(job, "cpu")
            train(corpus, model="listener", task="pmk", fold=fold, tom="knowledge", tom_input="labels")
            run_now(Probing(job.corpus, job.spec), "cpu")
    return root


@pytest.fixture
def trained(_trained, home):
    shutil.copytree(_trained / "home", home)
    return _trained / "optimization.jsonl"


def words_of(app):
    choices = [str(option) for kind in ("selectbox", "button_group") for box in app.get(kind) for option in box.options]
    return " ".join([markup(app), *choices, *(element.value for element in (*app.subheader, *app.markdown))])


@pytest.mark.slow
@pytest.mark.parametrize("view", VIEWS)
def test_a_page_works_and_offers_nothing_that_the_games_lack(trained, view):
    app = visit(view, trained)
    assert_sound(app)
    assert_plain(app)
    # The study's form says what it leaves out, and the sensitivity tab describes the simulator.
    if "start=study" not in view and "sensitivity" not in view:
        assert re.findall(r"Status|Intention|[Vv]ideo|recipe|material|ingredient|move label", words_of(app)) == []


@pytest.mark.parametrize("page", ["overview", "games", "predictions", "compare", "ablations", "probing", "correlation"])
def test_a_page_before_any_run(matching, page):
    assert_sound(visit(page, matching))


def test_ablations_gives_a_verdict_over_five_folds(trained):
    text = markup(visit("ablations?tab=labels&score=pmk", trained))
    # The verdict itself must count them. The corpus's description says "10 games" too.
    assert re.search(r"; 10 games\)|With 10 games, ", text) and "5-fold" in text


def test_time_goes_by_messages_and_an_edge_has_named_evidence(trained):
    corpus = api.load_corpus(trained)
    game = corpus.part("test", "1/5")[0]
    run = job_of(trained, model="listener", fold="1/5").id
    edge = "-".join(next(said.names for said in game.messages if said.speaker == 2 and not game.sees(1, said.names)))
    text = markup(visit("predictions", trained, game=game.id, left=run, edge=f"left-{edge}"))
    assert "message 4 · player 2" in text and "the partner brought it up" in text and "without it" in text


def test_runs_of_another_environment_are_not_offered(matching):
    train(SMALL, model="listener")
    assert "can predict on these games" not in markup(visit("predictions", matching))


def test_what_a_user_starts_goes_before_the_study_that_started_by_itself(matching, monkeypatch):
    monkeypatch.delenv("CPA_AUTOSTART")
    visit("overview")
    press(visit("ablations", matching), "Start them")
    assert queue.tickets()[0].id == job_of(matching, model="grounded", task="pmk", fold="1/5", epochs=None).id
