"""The figures of docs/results.md that take seconds to make are made again here."""

import re

import pytest

import cpa as api
from tests.predictors.dialogues.claims import RIGHT, WRONG_WAY, scored
from tests.predictors.dialogues.scoring import FOLDER
from tests.support import ROOT

pytestmark = pytest.mark.slow
RESULTS = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")


@pytest.fixture
def human_chat(reference):
    return api.load_corpus(reference / "human-chat")


def first_numbers(row):
    """Of each cell of the first table row that begins so, under the heading that `row` may begin with."""
    heading, _, name = row.rpartition(": ")
    line = re.search(rf"^\| {re.escape(name)}[^|]*\|(.*)", RESULTS[RESULTS.index(heading) :], re.MULTILINE)[1]
    return [float(number) for number in re.findall(r"(?:^|\|) (\d+\.?\d*)", line)]


@pytest.mark.parametrize(
    ("corpus", "row"), [("dialop", "## DialOp: listener · D"), ("human_chat", "### People's chat: listener · D")]
)
def test_the_listener_scores_what_the_manual_says(request, corpus, row):
    games = request.getfixturevalue(corpus)
    for task in ("omk", "pmk"):
        for fold in range(1, 6):
            api.train(games, task=task, model="listener", fold=f"{fold}/5")
    scores = api.score_table(games).query("model == 'listener'").set_index("task")["f1"]
    assert [scores["omk"], scores["pmk"]] == pytest.approx(first_numbers(row)[:2], abs=0.051)


@pytest.mark.parametrize(("corpus", "name"), [("dialop", "held_out_matching"), ("human_chat", "held_out_crafting")])
def test_it_reads_unseen_claims_as_well_as_the_manual_says(request, corpus, name):
    outcomes = [outcome for *_, outcome in scored(FOLDER / f"{name}.toml", request.getfixturevalue(corpus))]
    count, right, wrong_way, _ = first_numbers(f"`{name}.toml`")
    assert len(outcomes) == count
    assert round(100 * outcomes.count(RIGHT) / count, 1) >= right
    assert round(100 * outcomes.count(WRONG_WAY) / count, 1) <= wrong_way
