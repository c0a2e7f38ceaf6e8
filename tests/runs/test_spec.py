import pytest

from cpa.errors import CpaError
from cpa.runs.spec import make_spec
from tests.support import job_of


def test_other_spellings_are_the_same_run():
    usual = job_of(task="omk", modalities="D+M", tom="status,intention", epochs=40)
    assert job_of(task="OMK", modalities="m+d", tom="Intention, status", epochs=None, seed="1").id == usual.id
    assert job_of(tom_input="labels", text_encoder="unused").id == job_of().id


def test_all_that_decides_a_result_is_in_the_id():
    changes = [
        {"seed": 2},
        {"epochs": 3},
        {"fold": "1/5"},
        {"tom": "status"},
        {"loss": "candidates"},
        {"size": "paper"},
    ]
    changes += [{"modalities": "D"}, {"modalities": "D", "text_encoder": "x"}, {"corpus": "simulated:games=21"}, {}]
    assert len({job_of(**change).id for change in changes}) == len(changes)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"task": "omc"}, "Did you mean 'omk'"),
        ({"task": "omk", "modle": "graph"}, "Did you mean 'model'"),
        ({"task": "omk", "tom": "knowlege"}, "Did you mean 'knowledge'"),
        ({"task": "omk", "modalities": "D+X"}, "Choose from: D, V, M"),
        ({"task": "omk", "fold": "6/5"}, "from 1 to 5"),
        ({"task": "omk", "epochs": 0}, "from 1 to"),
        ({"task": "omk", "seed": 1.5}, "whole number"),
        ({"task": "status", "tom": "status"}, "omk and pmk only"),
        ({"task": "omk", "model": "baseline", "loss": "candidates"}, "graph model"),
        ({}, "needs a task"),
    ],
)
def test_a_bad_spec_is_refused_with_a_remedy(fields, message):
    with pytest.raises(CpaError, match=message):
        make_spec(fields)
