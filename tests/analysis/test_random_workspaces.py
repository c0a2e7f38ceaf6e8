"""In any workspace, every surface gives the same number, and no score counts a game that its predictor saw."""

import json
import tempfile
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from unittest import mock

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import cpa as api
from cpa.analysis.asking.contenders import contenders
from cpa.analysis.mistakes.edges import judged_rows
from cpa.analysis.scores.results import load_results
from cpa.analysis.scores.scoreboard import distinct_names, plain_conditions
from cpa.core.tasks import Task
from cpa.report.words.verdicts import signed
from cpa.runs.store import StoredJob
from tests.analysis.memoriser import SURE, Guesser, Memoriser, f1_by_hand, predictions, renamed_copy
from tests.ui.driving import markup, visit

HERE = "simulated:games=15,seed=4"
FOLDS = ("1/3", "2/3", "3/3")
UNLUCKY = 13


@dataclass(frozen=True)
class Train:
    model: type
    seed: int
    folds: tuple = (None,)
    share: float = 0.5

    def do(self, here, other):
        for fold in self.folds:
            fields = {"model": self.model, "seed": self.seed, "fold": fold, "options": {"share": self.share}}
            if self.seed == UNLUCKY:
                with pytest.raises(api.CpaError, match="an unlucky seed"):
                    api.train(here, task="pmk", **fields)
            else:
                api.train(here, task="pmk", **fields)


@dataclass(frozen=True)
class Import:
    trained_on: str
    seed: int | None
    only_test_games: bool
    share: float = 0.5

    def do(self, here, other):
        remembered = {"split": here.part("training") + here.part("validation"), "none": [], "other": other.games}
        games = here.part("test") if self.only_test_games else here.games
        table = predictions(games, "pmk", remembered[self.trained_on], self.seed or 1, self.share)
        trained_on = other if self.trained_on == "other" else self.trained_on
        api.import_predictions(table, here, task="pmk", name="theirs", seed=self.seed, trained_on=trained_on)


@dataclass(frozen=True)
class Transfer:
    seed: int
    split: str  # That it predicts on.

    def do(self, here, other):
        api.predict(api.train(other, task="pmk", model=Memoriser, seed=self.seed), here, split=self.split)


@dataclass(frozen=True)
class TrainElsewhere:
    seed: int

    def do(self, here, other):
        api.train(here, task="pmk", model=Memoriser, seed=self.seed, train_corpus=other)


seeds = st.sampled_from([1, 2, 3])
shares = st.sampled_from([0.3, 0.8])
steps = st.one_of(
    st.builds(
        Train,
        st.sampled_from([Memoriser, Guesser]),
        st.sampled_from([1, 2, 3, UNLUCKY]),
        st.sampled_from([(None,), FOLDS, FOLDS[:1], FOLDS[1:]]),
        shares,
    ),
    st.builds(Import, st.sampled_from(["split", "none", "other"]), st.none() | seeds, st.booleans(), shares),
    st.builds(Transfer, seeds, st.sampled_from(["test", "all"])),
    st.builds(TrainElsewhere, seeds),
)
ONE_OF_EACH = [
    Import("split", None, only_test_games=False),
    Train(Memoriser, 1, FOLDS),
    Train(Memoriser, 2, FOLDS[:1]),
    Train(Memoriser, UNLUCKY, FOLDS),
    *(Train(Guesser, seed, share=0.8) for seed in (1, 2)),
    Train(Guesser, 1, share=0.3),
    Transfer(1, "all"),
    TrainElsewhere(1),
]


@pytest.fixture
def corpora(tmp_path):
    """The other one learns from a test game and a training game of this one, under other names."""
    here = api.load_corpus(HERE)
    learnt = [here.part("test")[0], *here.part("training")[:3]]
    splits = dict(zip((game.id for game in learnt), ["training", "training", "validation", "test"], strict=True))
    return here, renamed_copy(here, splits, tmp_path / "other")


def score_by_hand(condition, games):
    """Each seed's runs are pooled, each run giving the games that it had to guess on."""
    by_seed = {}
    for run in condition.runs:
        table = StoredJob(run.id).table()
        tested = condition.corpus.part("test", run.fold) if run.fold else condition.corpus.games
        scores = [f1_by_hand(table, [game], "pmk") for game in tested if game.id in games]
        by_seed.setdefault(run.seed, []).extend(scores)
    assert all(len(scores) == len(games) for scores in by_seed.values())
    return fmean(map(fmean, by_seed.values()))


def check_scores(results, setup):
    corpus = results.corpus
    numbers = api.score_table(corpus).query("task == 'pmk' and setup == @setup.id").set_index("runs")
    table = api.result_tables(corpus, folds=setup.folds)["cpa"].set_index("predictor")
    for condition, name in distinct_names(plain_conditions(results, setup, Task.PMK)).items():
        label = name.label
        row = numbers.loc[" ".join(run.id for run in condition.runs)]
        assert row["games"] == len(condition.games)
        if condition.games:
            assert not judged_rows(condition)["probability"].isin(SURE).any()
            assert row["f1"] == pytest.approx(score_by_hand(condition, condition.games))
            assert table.loc[label, "PMK"].startswith(f"{row['f1']:.1f}")
        if row["whole"]:
            check_against_control(corpus, setup, condition, label, row["f1"])
        else:
            assert row["cautions"] and " of " in table.loc[label, "PMK"]


def check_against_control(corpus, setup, condition, label, score):
    differences = api.result_tables(corpus, folds=setup.folds)["cpa-differences"]
    row = differences.query("task == 'PMK' and model == @label and against == 'plan-rule'").iloc[0]
    compared = api.compare(condition.id, "plan-rule", corpus, task="pmk")
    if compared["games"] != len(condition.games):  # What was trained elsewhere stands in each set-up.
        assert condition.is_outside
        return
    assert compared["a_f1"] == score
    assert f"{row['difference']:.1f}" == f"{compared['difference']:z.1f}"
    if compared["low"] is None:
        assert compared["p"] is None and "needs two seeds" in row["95% interval"]
    else:
        assert row["95% interval"] == f"[{signed(compared['low'])}, {signed(compared['high'])}]"


def check_runs(corpus):
    """A single run's score, in the list of runs and from its predictions."""
    for run in api.scores(corpus).dropna(subset="test_f1").itertuples():
        table = api.predict(run.run, corpus).query("not seen")
        assert not table["probability"].isin(SURE).any()
        games = map(corpus.game, table["game"].unique())
        assert f1_by_hand(table, games, "pmk") == pytest.approx(run.test_f1)


def check_pair(corpus, a, b, cpa):
    try:
        compared = api.compare(a.id, b.id, corpus, task="pmk")
    except api.CpaError as refusal:
        assert "share no test game" in str(refusal)
        return
    assert compared["difference"] == pytest.approx(compared["a_f1"] - compared["b_f1"])
    backwards = api.compare(b.id, a.id, corpus, task="pmk")
    assert (backwards["difference"], backwards["p"]) == pytest.approx((-compared["difference"], compared["p"]))
    printed = cpa("compare", a.id, b.id, "--task", "pmk", "--corpus", HERE, "--json").json
    assert printed == json.loads(json.dumps(compared))
    return compared


def check_page(a, b, compared):
    page = markup(visit("compare", HERE, task="pmk", a=a.id, b=b.id))
    assert f"{compared['a_f1']:.1f}" in page and f"{compared['b_f1']:.1f}" in page
    ahead = "A" if compared["difference"] >= 0 else "B"
    findings = [f"{ahead} is {how} by {abs(compared['difference']):.1f} points" for how in ("better", "ahead")]
    assert any(finding in page for finding in findings) or "identical scores" in page


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*(trained or validated on|replaces the import)")
@settings(max_examples=12)
@given(st.lists(steps, min_size=3, max_size=7))
@example(ONE_OF_EACH)
def test_every_surface_agrees_and_counts_no_seen_game(corpora, tmp_path, cpa, no_workers, history):
    here, other = corpora
    with mock.patch.dict("os.environ", CPA_HOME=tempfile.mkdtemp(dir=tmp_path)):
        for step in history:
            step.do(here, other)
        results = load_results(here)
        for setup in results.setups:
            check_scores(results, setup)
        if results.runs:
            check_runs(here)
        models = [condition for condition in contenders(results, Task.PMK) if condition.runs]
        pairs = [(a, b, check_pair(here, a, b, cpa)) for a, b in combinations(models[:4], 2)]
        for a, b, compared in [pair for pair in pairs if pair[2]][:1]:
            check_page(a, b, compared)
