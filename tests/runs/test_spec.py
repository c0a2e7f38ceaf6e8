import pytest

from cpa.core.errors import CpaError
from cpa.environments.crafting.simulator import simulate
from cpa.environments.sources import load_corpus
from cpa.predictors.shipped import shipped
from cpa.runs.spec import FIELDS
from cpa.runs.spec_parsing import make_spec
from tests.support import job_of


def test_other_spellings_are_the_same_run():
    usual = job_of(task="omk", modalities="D+M", tom="status,intention", epochs=40)
    assert job_of(task="OMK", modalities="m+d", tom="Intention, status", epochs=None, seed="1").id == usual.id
    assert job_of(tom_input="labels", text_encoder="unused").id == job_of().id


def test_all_that_decides_a_result_is_in_the_id():
    base = {"modalities": "D", "tom": "status"}
    changes = {
        **{
            "task": "pmk",
            "model": "baseline",
            "size": "paper",
            "modalities": "M",
            "tom": "knowledge",
            "tom_input": "labels",
        },
        **{"seed": 2, "epochs": 3, "text_encoder": "x", "fold": "1/5", "corpus": "simulated:games=21"},
        **{"train_games": 5, "train_corpus": "simulated:games=22"},
    }
    options = {
        **{"rate": 0.5, "batch": 3, "patience": 3, "keep": "last", "width": 64, "dropout": 0.3, "edges": "both"},
        **{"loss": "candidates", "sampling": "naive", "scorer": "mlp", "feed_forward": 8},
    }
    assert changes.keys() - {"corpus"} == FIELDS.keys() and {*options, "image_encoder"} == {
        option.name for option in shipped("graph", "crafting").options
    }
    jobs = [job_of(**base | {name: value}) for name, value in changes.items()]
    jobs += [job_of(**base, options={name: value}) for name, value in options.items()]
    jobs += [job_of(modalities="V", options={"image_encoder": name}) for name in (None, "x")]
    jobs += [job_of(**base), job_of(model="grounded"), job_of(model="grounded", leaked_args=True)]
    assert len({job.id for job in jobs}) == len(jobs)


def test_an_option_at_its_default_or_under_its_old_flag_is_the_same_run():
    assert (
        job_of(options={"rate": "2e-3", "Width": 128.0}).id
        == job_of().id
        != job_of(size="paper", options={"rate": 2e-3}).id
    )
    assert job_of(options={"loss": "Candidates"}).id == job_of(loss="candidates").id
    assert (
        job_of(model="baseline", loss="full-plan", sampling="candidate", leaked_args=False).id
        == job_of(model="baseline").id
    )


@pytest.mark.parametrize("model", ["graph", "baseline", "grounded", "listener", "prompted"])
def test_every_model_reads_the_text_unless_it_is_asked_for_more(model):
    assert make_spec({"task": "omk", "model": model}, simulate(5)).modalities == "D"


def test_the_default_model_is_grounded_wherever_it_can_make_the_run(matching):
    assert make_spec({"task": "omk"}, simulate(5)).model == "grounded"
    assert make_spec({"task": "omk", "options": {"rate": 0.1}}, simulate(5)).model == "grounded"
    assert make_spec({"task": "omk"}, load_corpus(matching)).model == "grounded"
    for fields in ({"sampling": "candidate"}, {"sampling": "naive"}, {"options": {"scorer": "mlp"}}):
        assert make_spec({"task": "omk", **fields}, simulate(5)).model == "graph"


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
        ({"task": "omk", "model": "baseline", "loss": "candidates"}, "not an option of baseline"),
        ({"task": "omk", "options": {"rat": 1}}, "Did you mean 'rate'"),
        ({"task": "omk", "options": {"rate": "nan"}}, "not a valid rate"),
        ({"task": "omk", "model": "graph", "options": {"width": 12}}, "multiple of 8"),
        ({"task": "pmk", "sampling": "naive"}, "applies to omk only"),
        ({}, "needs a task"),
    ],
)
def test_a_bad_spec_is_refused_with_a_remedy(fields, message):
    with pytest.raises(CpaError, match=message):
        make_spec(fields, simulate(5))
