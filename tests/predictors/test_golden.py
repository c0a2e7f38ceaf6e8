"""A run's id stands for what it computes.

If a result here changes on purpose, raise the predictor's `version`, so that its id changes too, and enter both anew.
"""

import pytest

import cpa
from cpa.predictors.shipped import MODELS, control_names
from tests.support import NETWORKS, SMALL

# The run's id, and the mean square of its probabilities on the test games.
GOLDEN = {
    ("graph", "omk"): ("f9aa1a5238e60791", 0.339973),
    ("graph", "pmk"): ("bc1910cafc4ffdf8", 0.562024),
    ("graph", "status"): ("b95f253b78d4730b", 0.424886),
    ("baseline", "omk"): ("6975c83cc6835a7e", 0.002264),
    ("baseline", "pmk"): ("87f752af98087cb6", 0.00229),
    ("baseline", "status"): ("2785a66ab4bdb5f1", 0.176335),
    ("grounded", "omk"): ("fe78f0fba16ef5f8", 0.192992),
    ("grounded", "pmk"): ("9bd90a3086cbdc68", 0.210587),
    ("grounded", "status"): ("472f218a88e41517", 0.273868),
    ("listener", "omk"): ("c94848537e0c023f", 0.220404),
    ("listener", "pmk"): ("55fea4f78b78300b", 0.286861),
    ("listener", "status"): ("5dbce9f9f8d2de08", 0.377405),
    ("all-candidates", "omk"): ("b6447cd3b7a1bb90", 1.0),
    ("all-candidates", "pmk"): ("b6bc9f601308ecd3", 1.0),
    ("plan-rule", "omk"): ("fc646ab43f1f7f47", 0.25),
    ("plan-rule", "pmk"): ("be98e2e7e67ceac6", 0.692308),
    ("copy", "omk"): ("2b09a694a68d6fb2", 0.157895),
    ("copy", "pmk"): ("2548ecd53f6dc439", 0.384615),
    ("copy-else-plan", "omk"): ("60ad6c24c47d0539", 0.197368),
    ("plan-search", "omk"): ("dcd5bda400bece0f", 0.263158),
    ("plan-search", "pmk"): ("fe37811fa7da8ac4", 0.692308),
    ("plan-and-moves", "omk"): ("2aa797883c258f6f", 0.263158),
    ("plan-and-moves", "pmk"): ("2df7e1034d78593f", 0.461538),
    ("plan-and-words", "omk"): ("660b8d2f40541d7a", 0.263158),
    ("plan-and-words", "pmk"): ("21d7e9b6c2ab59ab", 0.5),
    ("majority", "status"): ("d3fcc9cfbbb6feb6", 0.36),
    ("question-only", "status"): ("cf64c6976a77b675", 0.39521),
}


@pytest.mark.parametrize(("model", "task"), GOLDEN)
def test_a_result_does_not_change_while_its_id_stays(model, task):
    run = cpa.train(SMALL, task=task, model=model, epochs=2 if model in NETWORKS else None, device="cpu")
    expected_id, expected = GOLDEN[model, task]
    assert run == expected_id
    assert (cpa.predict(run, SMALL, device="cpu")["probability"] ** 2).mean() == pytest.approx(expected, rel=2e-3)


def test_every_shipped_predictor_that_needs_no_download_is_covered():
    assert {model for model, _ in GOLDEN} == {*MODELS, *control_names("crafting")} - {"prompted"}
