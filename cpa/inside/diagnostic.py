"""Diagnostic probes (the paper's section 5.3.1): can a linear model read the ToM answers off a hidden state?"""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.game import target_answers, views_of
from cpa.core.splits import TEST, TRAINING, VALIDATION
from cpa.core.tasks import Task, weighted_f1
from cpa.environments.extensions.features import Features
from cpa.inside.probes import regressions

PROBE_INPUTS = ("ToM model", "OMK model", "PMK model", "untrained model", "random noise", "question alone", "majority")


def fit_probe(features: np.ndarray, answers: np.ndarray, splits: np.ndarray) -> np.ndarray:
    """The test answers of a logistic regression on standardised features, regularised as is best on validation."""
    training = splits == TRAINING
    validation = splits == VALIDATION
    test = splits == TEST
    if len(set(answers[training])) == 1:  # A logistic regression needs two classes.
        return answers[training][:1].repeat(test.sum())
    test_guesses: list[np.ndarray] = []
    validation_f1s: list[float] = []
    for scaler, classifier in regressions(features[training], answers[training]):
        guesses = classifier.predict(scaler.transform(features))
        validation_f1s.append(weighted_f1(list(answers[validation]), list(guesses[validation])))
        test_guesses.append(guesses[test])
    return test_guesses[int(np.argmax(validation_f1s))]


def probe(states: Mapping[str, np.ndarray], task: Task, corpus: Corpus, fold: str | None, seed: int) -> pd.DataFrame:
    """A row for each input and test question. `states` hold a row for each question of each view."""
    views = views_of(corpus.games)
    split_of = corpus.splits_for(fold)
    games = np.array([view.game for view in views for _ in view.questions])
    answers = np.array(
        [answer for view in views for answer in target_answers(corpus.game(view.game), view.player, task)]
    )
    splits = np.array([split_of[game] for game in games])
    question_alone = Features.of(corpus.environment).question_alone
    question_rows = [question_alone(question, task) for view in views for question in view.questions]
    controls = {
        "random noise": np.random.default_rng(seed).standard_normal(states["ToM model"].shape, np.float32),
        "question alone": np.array(question_rows, float),
    }
    guesses = {name: fit_probe(features, answers, splits) for name, features in {**states, **controls}.items()}
    guesses["majority"] = Counter(answers[splits == TRAINING]).most_common(1)[0][0]
    test = pd.DataFrame({"task": str(task), "game": games[splits == TEST], "answer": answers[splits == TEST]})
    return pd.concat([test.assign(input=name, predicted=predicted) for name, predicted in guesses.items()])
