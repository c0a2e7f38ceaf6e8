"""Predictors that need no model. They stand beside the models in every table and plot."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from cpa.analysis.scoring import score
from cpa.corpus.corpus import Corpus
from cpa.corpus.splits import TEST, TRAINING
from cpa.errors import CpaError, suggest
from cpa.game.events import Question
from cpa.game.game import Game, View, views_of
from cpa.game.plan import Edge
from cpa.game.tasks import Task, candidates, subject, target_answers
from cpa.game.vocabulary import LACKS_RECIPE, MATERIALS, PLAYERS, STATES_RECIPE
from cpa.runs.tables import AnswerRow, EdgeRow, predictions_table


def _omk_plan_rule(view: View) -> set[Edge]:
    """Every unused material into every other material with a hidden recipe."""
    return {(start, end) for start in view.plan.unused for end in view.plan.hidden if start != end}


def _omk_copy(view: View) -> set[Edge]:
    """For each hidden recipe, the last one that the partner stated with two plan materials."""
    stated = {}
    for said in view.utterances:
        if said.speaker != view.player and said.move and said.move.name == STATES_RECIPE:
            product, *parts = said.move.args
            if product in view.plan.hidden and all(part in view.plan.materials for part in parts):
                stated[product] = parts
    return {(str(part), str(product)) for product, parts in stated.items() for part in parts}


def _omk_copy_else_plan(view: View) -> set[Edge]:
    copied = _omk_copy(view)
    starts, ends = {start for start, _ in copied}, {end for _, end in copied}
    return copied | {(start, end) for start, end in _omk_plan_rule(view) if start not in starts and end not in ends}


def _pmk_plan_rule(view: View) -> set[Edge]:
    return {edge for edge in view.plan.edges if edge[1] != view.plan.goal}


def _pmk_copy(view: View) -> set[Edge]:
    """Own recipes that the player stated, or that the partner asked for or lacked."""
    raised = {
        said.move.args[0]
        for said in view.utterances
        if said.move and said.move.name in ((STATES_RECIPE,) if said.speaker == view.player else LACKS_RECIPE)
    }
    return {edge for edge in _pmk_plan_rule(view) if edge[1] in raised}


RULES: dict[Task, dict[str, Callable[[View], set[Edge]]]] = {
    Task.OMK: {
        "all-candidates": lambda view: set(candidates(view, Task.OMK)),
        "plan-rule": _omk_plan_rule,
        "copy": _omk_copy,
        "copy-else-plan": _omk_copy_else_plan,
    },
    Task.PMK: {
        "all-candidates": lambda view: set(candidates(view, Task.PMK)),
        "plan-rule": _pmk_plan_rule,
        "copy": _pmk_copy,
    },
}
TOM_CONTROLS = ("majority", "question-only")
CONTROLS = (*RULES[Task.OMK], *TOM_CONTROLS)


def controls_of(task: Task) -> tuple[str, ...]:
    return TOM_CONTROLS if task.is_tom else tuple(RULES[task])


def rule_rows(name: str, task: Task, view: View) -> list[EdgeRow]:
    accepted = RULES[task][name](view)
    judged = sorted(accepted.union(candidates(view, task)))
    return [EdgeRow(*edge, float(edge in accepted), edge in accepted) for edge in judged]


def question_features(question: Question, task: Task) -> list[float]:
    return [question.forms[task.slot] == "self", *(subject(question, task) == name for name in MATERIALS)]


def _answer_rows(name: str, task: Task, training: Sequence[Game], views: Sequence[View]) -> list[list[AnswerRow]]:
    answers = [answer for game in training for player in PLAYERS for answer in target_answers(game, player, task)]
    if not answers:
        raise CpaError(f"The {name} control needs pop-up questions in the training games. Choose another corpus.")
    asked = [question for view in views for question in view.questions]
    commonest, count = Counter(answers).most_common(1)[0]
    guesses = [(commonest, count / len(answers))] * len(asked)
    if name == "question-only" and asked and count < len(answers):
        from sklearn.linear_model import LogisticRegression  # A second to import, and rarely needed.

        seen = [question_features(question, task) for view in views_of(training) for question in view.questions]
        classifier = LogisticRegression(max_iter=500).fit(np.array(seen, float), answers)
        chances = classifier.predict_proba(np.array([question_features(q, task) for q in asked], float))
        guesses = [(str(classifier.classes_[row.argmax()]), float(row.max())) for row in chances]
    rest = iter(guesses)
    return [[AnswerRow(q.second, subject(q, task), *next(rest)) for q in view.questions] for view in views]


def _predictions(name: str, task: Task, corpus: Corpus, games: Sequence[Game], fold: str | None) -> pd.DataFrame:
    """The ToM controls are fitted to the training games."""
    if name not in controls_of(task):
        raise CpaError(f"{name!r} is not a control for {task}. {suggest(name, controls_of(task))}")
    views = views_of(games)
    if task.is_tom:
        return predictions_table(task, views, _answer_rows(name, task, corpus.part(TRAINING, fold), views))
    return predictions_table(task, views, [rule_rows(name, task, view) for view in views])


@lru_cache(maxsize=256)
def control_predictions(name: str, task: Task, corpus: Corpus) -> pd.DataFrame:
    """On every game."""
    return _predictions(name, task, corpus, corpus.games, None)


@lru_cache(maxsize=256)
def control_scores(name: str, task: Task, corpus: Corpus) -> pd.DataFrame:
    return score(control_predictions(name, task, corpus), task, corpus.games, corpus.splits)


def control_test_scores(name: str, task: Task, corpus: Corpus, fold: str | None) -> pd.DataFrame:
    """On the test games alone, which is all that result tables need."""
    games = corpus.part(TEST, fold)
    return score(_predictions(name, task, corpus, games, fold), task, games, corpus.splits_for(fold))
