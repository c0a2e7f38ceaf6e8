"""Checks against data that is not distributed with the project. They skip where it is absent."""

import json

import pytest

from cpa.analysis.scores.controls import control_scores
from cpa.core.tasks import Task
from cpa.environments.sources import load_corpus
from cpa.predictors.scoring import f1


def test_the_example_games_read_to_their_expected_values(reference, cpa):
    examples = reference / "examples"
    for name, expected in json.loads((examples / "expected.json").read_text(encoding="utf-8"))["games"].items():
        shown = cpa("show", name, "--corpus", examples, "--json").json
        for view, video in expected.pop("video").items():
            assert shown["video"][view] == (video and {key: value for key, value in video.items() if key != "rgb"})
            if video:
                frames, seconds = load_corpus(examples).game(name).videos[view].frames(96)
                assert frames[seconds[0], 48, 48].tolist() == video["rgb"]
                if view == "third":  # Cropped rightly, it has none of the grey around it.
                    assert (frames[seconds[0]] == video["rgb"]).all()
        for said in shown["utterances"]:
            del said["materials"]
        keys = expected.keys() - {"path", "shows", "differs_from_official_reader"}
        assert {key: shown[key] for key in keys} == {key: expected[key] for key in keys}


@pytest.mark.parametrize(
    ("task", "figures"),
    [
        (Task.OMK, {"all-candidates": 51.7, "plan-rule": 68.0, "copy": 62.3, "copy-else-plan": 87.2}),
        (Task.PMK, {"all-candidates": 56.9, "plan-rule": 78.1, "copy": 58.8}),
    ],
)
def test_the_simple_controls_give_the_known_figures_on_human_moves(reference, task, figures):
    corpus = load_corpus(reference / "human-moves")
    assert {name: round(f1(control_scores(name, task, corpus)), 1) for name in figures} == figures


@pytest.mark.parametrize(
    ("name", "corpus", "figures"),
    [
        ("plan-search", "human-moves", (76.3, 80.5)),
        ("plan-search", "human-chat", (82.1, 90.7)),
        ("plan-and-moves", "human-moves", (91.5, 86.9)),
        ("plan-and-moves", "human-chat", (93.3, 92.4)),
    ],
)
def test_the_searching_controls_give_the_known_figures(reference, name, corpus, figures):
    """Ties between completions move OMK by a point or two."""
    omk, pmk = (f1(control_scores(name, task, load_corpus(reference / corpus))) for task in (Task.OMK, Task.PMK))
    assert (omk, round(pmk, 1)) == (pytest.approx(figures[0], abs=2), figures[1])
