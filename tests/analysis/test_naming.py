"""A name in a comparison stands for the predictor that was meant, or is refused."""

import pytest

import cpa as api
from tests.analysis.memoriser import Guesser, f1_by_hand, predictions
from tests.support import SMALL

MODEL = """
import cpa

class Net(cpa.Predictor):
    tasks = ("pmk",)

    def predict(self, view):
        return set(cpa.candidates(view, self.task)[:{count}])
"""


def compared(a, b="plan-rule"):
    return api.compare(a, b, SMALL, task="pmk")


def trained(model, **fields):
    return api.train(SMALL, task="pmk", model=model, **fields)


def f1_of(run):
    return api.scores(SMALL).set_index("run").loc[run, "test_f1"]


def test_two_files_with_one_class_name_are_told_apart(tmp_path):
    first, second = (f"{tmp_path / f'net{count}.py'}:Net" for count in (1, 9))
    for count in (1, 9):
        (tmp_path / f"net{count}.py").write_text(MODEL.format(count=count))
    runs = [trained(first)]
    with pytest.raises(api.CpaError, match="is no finished PMK predictor"):
        compared(second)
    runs.append(trained(second))
    both = compared(first, second)
    assert [both["a_f1"], both["b_f1"]] == list(map(f1_of, runs)) and both["difference"] != 0


def test_an_imports_name_may_have_a_colon(small):
    tables = {name: predictions(small.games, "pmk", share=share) for name, share in (("gpt", 0.9), ("ft:gpt", 0.1))}
    for name, table in tables.items():
        api.import_predictions(table, SMALL, task="pmk", name=name)
    for name, table in tables.items():
        assert compared(name)["a_f1"] == pytest.approx(f1_by_hand(table, small.part("test"), "pmk"))


def test_a_field_may_be_spelt_as_in_training():
    trained(Guesser, modalities="D+M", options={"share": 0.25})
    run = trained(Guesser, modalities="D+M", options={"share": 1})
    assert compared("guesser,share=1,modalities=m+d")["a_f1"] == f1_of(run)


def test_runs_of_two_settings_are_not_two_seeds():
    runs = [trained(Guesser, seed=seed, options={"share": share}) for seed, share in ((1, 0.2), (2, 0.9))]
    with pytest.raises(api.CpaError, match="not seeds and folds of one predictor"):
        compared(",".join(runs))


@pytest.mark.parametrize("name", ["plan-rule", "Plan-Rule"])
def test_a_run_of_a_control_does_not_take_over_its_name(name):
    for fold in ("1/3", "2/3", "3/3"):
        trained(Guesser, fold=fold)
    before = compared("Guesser", name)
    trained("plan-rule")
    assert compared("Guesser", name) == before and before["games"] == 20
