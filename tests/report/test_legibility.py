"""No text of an exported figure is clipped or overprinted."""

from dataclasses import replace

import pytest

import cpa as api
from cpa.analysis.asking.contenders import find_pair
from cpa.analysis.experiments.ablation import ablation, families
from cpa.analysis.scores.results import load_results
from cpa.analysis.scores.setups import Setup
from cpa.core.tasks import Task
from cpa.report.exhibits import study as exhibits
from cpa.report.exhibits.pair import PairExhibits
from cpa.report.export.chrome import find_chrome
from cpa.report.export.formats import images
from cpa.report.viewer.pictures import prediction_picture
from cpa.runs.store import statuses
from tests.report.legibility import faults_in
from tests.support import SMALL, train

pytestmark = [pytest.mark.browser, pytest.mark.skipif(not find_chrome(), reason="no Chrome or Chromium")]
SETUP = Setup(epochs=2)
LONG_NAME = "Meta-Llama-3.1-70B-Instruct with three solved examples"


def test_the_check_finds_each_kind_of_fault():
    def svg(content):
        return f'<svg width="100" height="60"><text x="10" y="30">first</text>{content}</svg>'.encode()

    point = '<g class="scatterlayer"><circle class="point" cx="20" cy="25" r="3"/></g>'
    svgs = {
        "sound": svg('<text x="50" y="30">next</text>'),
        "over": svg('<text x="15" y="32">next</text>'),
        "cut": svg('<text x="90" y="30">next</text>'),
        "point": svg(point),
    }
    expected = {"over": ["next overprints first"], "cut": ["next is clipped"], "point": ["first overprints a mark"]}
    assert faults_in(svgs) == expected


def dial(results):
    """Real contrasts under four models' names, as many as the shipped study has."""
    family = families(results, SETUP, "features")[0]
    variants = [replace(family, modalities=letters) for letters in ("M", "D+M", "D+V+M")]
    shown = [*variants, *families(results, SETUP, "features")[1:]]
    gains = {task: ablation(results, family, task).contrasts["status"] for task in (Task.OMK, Task.PMK)}
    curves = {(one, task): {0: gain, 1: gain} for one in shown for task, gain in gains.items()}
    return exhibits.sensitivity(results, SETUP, curves)[0]


def test_every_kind_of_figure_is_legible(filled, small):
    for options in ({"speakers": True}, {"speakers": False}, {"speakers": False, "chat": False}):
        for fold in ("1/3", "2/3", "3/3"):
            train(model="listener", task="omk", fold=fold, options=options)
    for fields in ({"options": {"rate": 0.00001}}, {"train_games": 2}, {"train_games": 4}):
        for seed in (1, 42):
            train(model="grounded", seed=seed, **fields)
    api.import_predictions(api.predict("copy", SMALL, task="omk"), SMALL, task="omk", name=LONG_NAME)
    results = load_results(small)
    pairs = [("grounded", LONG_NAME), ("listener", "graph")]
    source = next(run for run in results.runs if run.task is Task.OMK)
    game = small.part("test")[0]
    picture = prediction_picture(small.environment, game, 1, Task.OMK, [source.rows(game.id, 1)])
    every = [
        *exhibits.all_exhibits(results, SETUP, statuses()),
        *exhibits.mechanism_effects(results, Setup(folds=3), None),
        *(one for names in pairs for one in PairExhibits(results, *find_pair(results, Task.OMK, *names)).all()),
        dial(results),
        exhibits.plan(source, game, 1, picture),
    ]
    figures = [exhibit for exhibit in every if not exhibit.is_table and not exhibit.is_empty]
    assert {exhibit.name.partition("-")[0] for exhibit in figures} >= {
        *("cpa", "table1", "ablation", "table3", "confusion", "figure4", "rungs", "partner", "sensitivity", "plan"),
        *("slices", "reliability", "precision", "curves", "training", "sweep", "probes", "erasure"),
    }
    drawn = images([(exhibit, "svg") for exhibit in figures])
    assert faults_in({exhibit.name: svg for exhibit, svg in zip(figures, drawn, strict=True)}) == {}
