import re
from dataclasses import replace

import pytest

from cpa.analysis.experiments.mechanisms import mechanisms
from cpa.analysis.scores.results import load_results
from cpa.analysis.scores.setups import Setup
from cpa.analysis.studies.cost import estimate
from cpa.analysis.studies.study import load_study, plan_study, shipped_studies
from cpa.core.errors import CpaError
from cpa.environments.crafting.environment import CRAFTING
from cpa.environments.crafting.simulator import simulate
from cpa.environments.sources import load_corpus
from cpa.runs.spec import tom_subsets
from tests.support import SMALL, job_of, train


@pytest.fixture
def study(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
        return tmp_path / "mine.toml"

    return write


@pytest.mark.parametrize("name", shipped_studies())
def test_every_run_comes_after_those_that_it_needs(name, small):
    ids = [job.id for job in plan_study(load_study(name, simulate(5)), small).jobs]
    assert len(set(ids)) == len(ids)
    assert all(
        need in ids[:place]
        for place, job in enumerate(plan_study(load_study(name, simulate(5)), small).jobs)
        for need in job.needs
    )


@pytest.mark.parametrize(("size", "modalities"), [("compact", "D+M"), ("paper", "D+V+M")])
def test_the_paper_study_is_tables_1_2_and_4(size, modalities):
    specs = load_study("paper", simulate(5), size=size).specs
    # 72 + 120 + 96 runs, less the 12 without ToM that Tables 2 and 4 share.
    assert len(specs) == 276 and {spec.seed for spec in specs} == {1, 42, 123}
    assert {spec.modalities for spec in specs if not spec.task.is_tom} == {modalities}


def test_starter_begins_with_the_listeners_five_folds_and_has_all_of_graphs_subsets(small):
    specs = load_study("starter", simulate(5)).specs
    assert [(spec.model, spec.task) for spec in specs[:2]] == [("listener", "omk"), ("listener", "pmk")]
    offered = [mechanism for mechanism in mechanisms(load_results(small), Setup()) if mechanism.is_offered]
    assert len(offered) == 2 and all(set(mechanism.specs()) <= set(specs[:34]) for mechanism in offered)
    assert not any(spec.text_encoder for spec in specs)
    wanted = [
        job_of(task=t, tom=tom, seed=s, epochs=None).spec
        for t in ("omk", "pmk")
        for tom in tom_subsets(CRAFTING)
        for s in (1, 42, 123)
    ]
    assert set(wanted) <= set(specs)


def test_folds_multiply_any_study():
    assert len(load_study("paper", simulate(5), folds=5).specs) == 5 * len(load_study("paper", simulate(5)).specs)


def test_runs_that_a_corpus_cannot_make_are_named(small):
    bare = replace(small, games=tuple(replace(game, pairs=(), videos={}) for game in small.games))
    plan = plan_study(load_study("starter", simulate(5)), bare)
    assert plan.runs and all(run.spec.tom == "none" and not run.spec.task.is_tom for run in plan.runs)
    assert plan.impossible and all("no pop-up questions" in reason for _, reason in plan.impossible)


def test_the_dial_needs_the_simulator(folder):
    assert (
        len({run.corpus.digest for run in plan_study(load_study("sensitivity", simulate(5)), simulate(10)).runs}) == 5
    )
    with pytest.raises(CpaError, match="Only the simulator"):
        plan_study(load_study("sensitivity", simulate(5)), load_corpus(folder))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('task = "omk"\nseeds = [1]', "Did you mean 'seed'"),
        ('[[grid]]\ntask = "omk"\n[[grid]]\ntask = "pmk"\nmodl = "graph"', "grid 2: .*Did you mean 'model'"),
        ('task = "omk"\nmodel = ["graph", "grunded"]', "Did you mean 'grounded'"),
        ('task = "omk"\ntom = "all-subset"', "Did you mean 'all-subsets'"),
        ('[[grids]]\ntask = "omk"', "Did you mean 'grid'"),
        ("task = omk", "not valid TOML.*line 1"),
        ('task = "omk"\nmodel = "grounded"\nloss = "candidates"', "loss applies to none of its runs"),
        ("task = []", "empty list"),
        ('task = "omk"\nfolds = 2', "from 3 to"),
        (f'task = "omk"\nseed = {list(range(200))}\nepochs = {list(range(1, 200))}', "limit of 20000 runs"),
    ],
)
def test_a_bad_study_is_refused_before_anything_runs(study, cpa, home, text, message):
    outcome = cpa("study", study(text))
    assert outcome.code == 2 and re.search(rf"mine\.toml: .*{message}", outcome.err), outcome.err
    assert not home.exists()


def test_a_study_file_may_come_from_windows(study):
    text = 'task = ["omk", "pmk"]\ntom_input = "labels"\ntom = "status"\n'
    assert load_study(study(text), simulate(5)) == load_study(study(text.replace("\n", "\r\n"), "utf-16"), simulate(5))


def test_a_dry_run_gives_the_cost_and_starts_nothing(cpa, home):
    outcome = cpa("study", "starter", "--corpus", SMALL, "--dry-run", "--json")
    assert {row["state"] for row in outcome.json} == {"planned"}
    assert f"{len(outcome.json)} runs, and 6 probes; about" in outcome.err and "of disk" in outcome.err
    assert not home.exists()


def test_finished_runs_cost_nothing(small):
    jobs = [job_of(seed=1), job_of(seed=2)]
    before = estimate(jobs, small)
    train(seed=1)
    after = estimate(jobs, small)
    assert (after.runs, after.finished, after.seconds) == (2, 1, before.seconds / 2)


def test_a_grids_fold_overrides_the_studys_folds_and_a_flag_overrides_both(study, small):
    path = study('folds = 3\nmodel = "listener"\n[[grid]]\ntask = "omk"\nfold = "2/5"\n[[grid]]\ntask = "pmk"')
    assert [spec.fold for spec in load_study(path, small).specs] == ["2/5", "1/3", "2/3", "3/3"]
    assert {spec.fold for spec in load_study(path, small, folds=4).specs} == {"1/4", "2/4", "3/4", "4/4"}
    assert "fold has no effect" in load_study(study('task = "omk"\nfolds = 3\nfold = "1/5"'), small).left_out[0]


def test_an_option_may_name_a_file_beside_the_study(study, small, tmp_path):
    path = study('task = "omk"\nmodel = "prompted"\n[options]\nprompt = "@mine.txt"')
    with pytest.raises(CpaError, match=r"mine\.txt was not read\. Check its path"):
        load_study(path, small)
    (tmp_path / "mine.txt").write_text("Mine: {plan}\n")
    assert load_study(path, small).specs[0].options == (("prompt", "Mine: {plan}"),)


def test_the_cost_grows_with_epochs_and_patience(small):
    def cost(**fields):
        return estimate([job_of(**fields)], small)

    assert cost(epochs=2).seconds < cost(epochs=40).seconds == cost(epochs=9999).seconds
    assert cost(epochs=9999, options={"patience": 9999}).seconds > 50 * cost(epochs=9999).seconds
    assert "if every epoch is needed" in str(cost(epochs=9999)) and "every epoch" not in str(cost(epochs=2))
    assert cost(model="grounded", epochs=100).seconds == cost(model="grounded", epochs=100).most_seconds


def test_a_fold_may_be_a_number_and_a_long_prompt_may_begin_with_an_at_sign(study, small):
    prompt = "@you " * 100 + "{plan}"
    text = f'folds = 5\n[[grid]]\ntask = "omk"\nfold = 2\nmodel = "prompted"\noptions = {{ prompt = "{prompt}" }}'
    (spec,) = load_study(study(text), small).specs
    assert (spec.fold, spec.options) == ("2/5", (("prompt", prompt),))
