"""Diagnostic probes (the paper's section 5.3.1): can a linear model read the ToM answers off a hidden state?"""

import warnings
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.game import target_answers, views_of
from cpa.core.splits import TEST, TRAINING, VALIDATION
from cpa.core.tasks import Task, weighted_f1

PROBE_INPUTS = (
    *("ToM model", "OMK model", "PMK model"),
    *("untrained model", "random noise", "question alone", "majority"),
)
_STRENGTHS = (0.001, 0.01, 0.1, 1.0)  # scikit-learn's C.


def fit_probe(features: np.ndarray, answers: np.ndarray, splits: np.ndarray) -> np.ndarray:
    """The test answers of a logistic regression on standardised features, regularised as is best on validation."""
    # Imported here: only workers fit probes, and pages should not pay for the import.
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    training, validation, test = (splits == split for split in (TRAINING, VALIDATION, TEST))
    if len(set(answers[training])) == 1:
        return answers[training][:1].repeat(test.sum())
    scaled = StandardScaler().fit(features[training]).transform(features)
    classifier, tried = LogisticRegression(max_iter=200, tol=1e-3, warm_start=True), []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        for strength in _STRENGTHS:
            guesses = classifier.set_params(C=strength).fit(scaled[training], answers[training]).predict(scaled)
            tried.append((weighted_f1(list(answers[validation]), list(guesses[validation])), guesses[test]))
    return max(tried, key=lambda attempt: attempt[0])[1]


def probe(states: Mapping[str, np.ndarray], task: Task, corpus: Corpus, fold: str | None, seed: int) -> pd.DataFrame:
    """A row for each input and test question. `states` hold a row for each question of each view."""
    views, split_of = views_of(corpus.games), corpus.splits_for(fold)
    games = np.array([view.game for view in views for _ in view.questions])
    answers = np.array([a for view in views for a in target_answers(corpus.game(view.game), view.player, task)])
    splits = np.array([split_of[game] for game in games])
    question_alone = corpus.environment.features.question_alone
    controls = {
        "random noise": np.random.default_rng(seed).standard_normal(states["ToM model"].shape, np.float32),
        "question alone": np.array([question_alone(q, task) for view in views for q in view.questions], float),
    }
    guesses = {name: fit_probe(features, answers, splits) for name, features in {**states, **controls}.items()}
    guesses["majority"] = Counter(answers[splits == TRAINING]).most_common(1)[0][0]
    test = pd.DataFrame({"task": task.value, "game": games[splits == TEST], "answer": answers[splits == TEST]})
    return pd.concat([test.assign(input=name, predicted=own) for name, own in guesses.items()])
