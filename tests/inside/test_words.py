"""The sentences that answer "Is it there?" and "Is it used?"."""

from types import SimpleNamespace

import pytest

from cpa.analysis.experiments.inside_verdicts import Presence, Use
from cpa.core.tasks import Task
from cpa.inside.concepts import all_concepts
from cpa.inside.probing import INPUTS
from cpa.report.words.inside import presence_answer, use_answer
from tests.inside.made_up import scores_with
from tests.support import job_of


def look_at(concept="partner-knows", found=None, **fields):
    spec = job_of(model="grounded", **fields).spec
    network = SimpleNamespace(spec=spec, runs=[SimpleNamespace(seed=seed) for seed in (1, 2, 3)])
    about = {"concept": all_concepts()[concept], "sites": ["a"], "task": spec.task, "is_the_answer": False}
    return SimpleNamespace(network=network, presence=found, use=found, **about)


def presence(*aucs):
    means = {("a", source, 100): auc for source, auc in zip(INPUTS, aucs, strict=True)}
    return Presence(scores_with(means, ["site", "input", "moment"]), ["a"])


@pytest.mark.parametrize(
    ("aucs", "start"),
    [((80, 60, 60, 50), "Yes, and it emerged at a."), ((69, 64, 69, 50), "Yes, but"), ((50, 50, 50, 50), "It is not")],
)
def test_whether_it_is_there(aucs, start):
    assert presence_answer(look_at(found=presence(*aucs))).startswith(start)


@pytest.mark.parametrize(
    ("concept", "fields", "taught_by"),
    [
        ("partner-knows", {"task": "pmk"}, "PMK"),
        ("partner-knows", {"task": "omk"}, None),
        ("status", {"task": "omk", "tom": "status", "tom_input": "joint"}, "Status"),
    ],
)
def test_a_concept_that_was_a_training_target_is_said_to_be_one(concept, fields, taught_by):
    answer = presence_answer(look_at(concept, presence(80, 60, 60, 50), **fields))
    assert answer.endswith(f"the answer to {taught_by}." if taught_by else "from the raw input.")


@pytest.mark.parametrize(
    ("whole", "residual", "start", "blames_own_part"),
    [
        (60, 65, "Yes, at a.", False),
        (60, 70, "It is not shown", True),
        (68.7, 70, "It is not shown", True),
        (70, 70, "No more than a random feature is.", False),
    ],
)
def test_whether_it_is_used(whole, residual, start, blames_own_part):
    means = {("", "", "intact"): 70, ("a", "whole", "erased"): whole, ("a", "residual", "erased"): residual}
    means |= {("a", scope, "control"): 70 for scope in ("whole", "residual")}
    scores = scores_with(means, ["site", "scope", "edit"]).rename(columns={"score": "f1"})
    answer = use_answer(look_at(found=Use(Task.PMK, scores, None, ["a"])))
    assert answer.startswith(start)
    assert ("Sparing those" in answer) == blames_own_part
