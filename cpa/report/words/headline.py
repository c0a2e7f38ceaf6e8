"""The findings of a corpus's runs in plain sentences, for a reader who has not seen the paper."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from cpa.analysis.experiments.ablation import Family, ablation, families
from cpa.analysis.experiments.mechanisms import effects
from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.contrast import Contrast, Verdict
from cpa.analysis.scores.preference import best
from cpa.analysis.scores.results import Results
from cpa.analysis.scores.scoreboard import standings
from cpa.analysis.scores.setups import Setup
from cpa.core.errors import counted
from cpa.core.tasks import CPA_TASKS, Task
from cpa.predictors.interface.declaration import Declaration
from cpa.predictors.shipped import FEATURED
from cpa.report.words.answers import effect_sentence, gains_by_mechanism, in_a_word
from cpa.runs.spec import RunSpec

_NO_CHAT = "a rule that reads no chat"
_LEAK = " No player is told that, and it gives away some of what the partner lacks."
_ROLES = {
    FEATURED: "our model Listener",
    "grounded": "our network",
    "graph": "our reimplementation of the paper's model",
}
_INPUTS = {
    "features": "adding learned ToM features",
    "guesses": "adding a ToM model's guesses",
    "joint": "training it on ToM too",
    "labels": "being told what the partner really thinks",
}


def _model_role(predictor: Declaration) -> str:
    return _ROLES.get(predictor.name, "") if predictor.kind == "model" else ""


def has_a_role(spec: RunSpec) -> bool:
    """Whether `tom_sentences` may rest on such a run."""
    return bool(_model_role(spec.predictor)) and not spec.task.is_tom


def _role(condition: Condition) -> str:
    spec = condition.spec
    if spec.predictor.kind == "control":
        return "" if spec.predictor.reads else _NO_CHAT
    is_plain = not (spec.variants or spec.trained_on or spec.train_corpus or spec.train_games)
    return _model_role(spec.predictor) if is_plain else ""


def _by_role(results: Results, setup: Setup, task: Task) -> dict[str, Condition]:
    by_role = defaultdict(list)
    for condition in standings(results, setup, task):
        by_role[_role(condition)].append(condition)
    return {role: best(conditions) for role, conditions in by_role.items() if role}


def scores_sentence(results: Results, setup: Setup) -> str:
    omk = _by_role(results, setup, Task.OMK)
    pmk = _by_role(results, setup, Task.PMK)
    roles = sorted(omk.keys() & pmk.keys(), key=[*_ROLES.values(), _NO_CHAT].index)
    if not roles:
        return ""
    first, *others = roles
    who = first
    if first != _NO_CHAT:
        inputs = results.corpus.environment.modalities["M"] if omk[first].spec.reads("M") else "chat"
        who += f", from the {inputs},"
    games = counted(len(omk[first].games), "simulated test game" if results.corpus.simulated else "test game")
    sentence = (
        f"On {games}, {who} scores {omk[first].f1:.0f} of 100 at "
        f"finding what a player lacks and {pmk[first].f1:.0f} at what the partner lacks"
    )
    if others:
        sentence += "".join(f"; {role} scores {omk[role].f1:.0f} and {pmk[role].f1:.0f}" for role in others)
    return f"{sentence}."


class _Test(NamedTuple):
    """One way in which ToM could help."""

    what: str
    whom: str
    gains: Mapping[Task, Contrast]

    @property
    def helps(self) -> bool:
        return any(gain.verdict is Verdict.HELPS for gain in self.gains.values())


def _fullest_gains(results: Results, family: Family) -> dict[Task, Contrast]:
    """With all ToM inputs, for the tasks that have such runs."""
    by_task = {task: ablation(results, family, task).contrasts.get(family.subsets[-1]) for task in CPA_TASKS}
    return {task: gain for task, gain in by_task.items() if gain}


def _tests(results: Results, setup: Setup) -> dict[str, _Test]:
    tests = {}
    for mechanism, gains in gains_by_mechanism(effects(results, setup)).items():
        role = _model_role(mechanism.whole.predictor)
        if role and not mechanism.whole.variants:
            tests["mechanism"] = _Test(mechanism.name, role, gains)
    for kind, what in _INPUTS.items():
        # Our network goes first, and words before labels.
        ranked = sorted(
            families(results, setup, kind), key=lambda f: (f.predictor.name != "grounded", "M" in f.modalities)
        )
        for family in ranked:
            role = _model_role(family.predictor)
            gains = _fullest_gains(results, family)
            if role and gains and not family.variants:
                tests.setdefault(kind, _Test(what, role, gains))
    return tests


def tom_sentences(results: Results, setup: Setup) -> list[str]:
    """A short answer, then a sentence for each test. They are from this set-up, or from another where it has none."""
    by_kind: dict[str, _Test] = {}
    for asked in reversed(list(dict.fromkeys([setup, *results.setups]))):
        by_kind |= _tests(results, asked)
    tests = [by_kind[kind] for kind in (*_INPUTS, "mechanism") if kind in by_kind]
    if not tests:
        return []
    gains = [gain for test in tests for gain in test.gains.values()]
    helping = {kind for kind, test in by_kind.items() if test.helps}
    short = in_a_word(gains, len(tests) * len(CPA_TASKS))
    if helping == {"labels"}:
        short = "So far, only a perfect Theory of Mind is shown to help."
    elif helping and "features" in by_kind.keys() - helping:
        short = "In part, but learned ToM features are not shown to help."
    # These two repeat the test of learned features, so they get a sentence only where one of them finds a gain.
    repeats = [by_kind[kind] for kind in ("guesses", "joint") if {kind, "features"} <= by_kind.keys() - helping]
    told = [test for test in tests if test not in repeats]
    sentences = [effect_sentence(*test) + (_LEAK if test is by_kind.get("labels") else "") for test in told]
    return [short, *sentences]
