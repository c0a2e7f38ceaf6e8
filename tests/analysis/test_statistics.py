import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from cpa.analysis.scores.contrast import MARGIN, Verdict, as_family, contrast
from cpa.analysis.scores.evaluation import Evaluation
from cpa.analysis.scores.spread import VarianceComponents
from cpa.analysis.scores.statistics import SEEDLESS, correlate, holm, jackknife_f1, paired_t
from cpa.core.tasks import weighted_f1
from cpa.report.words.verdicts import disagreement, verdict_sentence
from tests.analysis import interval_rules
from tests.support import ROOT


@given(st.integers(0, 10**6), st.integers(4, 40))
def test_the_tests_agree_with_scipy(seed, size):
    a, b = np.random.default_rng(seed).normal(50, 10, (2, size))
    ours, theirs = paired_t(a - b), stats.ttest_rel(a, b)
    assert (ours.t, ours.p) == pytest.approx((theirs.statistic, theirs.pvalue))
    fit = correlate(a, b)
    assert (fit.r, fit.p, fit.spearman) == pytest.approx((*stats.pearsonr(a, b), stats.spearmanr(a, b)[0]), abs=1e-6)
    assert (fit.slope, fit.intercept) == pytest.approx(np.polyfit(a, b, 1), abs=1e-5)
    assert fit.low < fit.r < fit.high


@pytest.mark.parametrize("shift", [1e-6, 1, 50, 1e4])
@pytest.mark.parametrize("size", [2, 5, 2000])
def test_they_agree_with_scipy_at_extreme_values(size, shift):
    noise = np.random.default_rng(size).normal(size=size)
    differences = noise - noise.mean() + shift
    theirs = stats.ttest_1samp(differences, 0)
    over_games = VarianceComponents.of(pd.DataFrame([differences], [SEEDLESS]))
    assert paired_t(differences).p == pytest.approx(theirs.pvalue, rel=1e-6, abs=0)
    assert over_games.p_value(shift) == pytest.approx(theirs.pvalue, rel=1e-6, abs=0)


@pytest.mark.parametrize("level", [1e-30, 1e-9, 0.007, 0.02, 0.05, 0.9])
@pytest.mark.parametrize("seeds", [2, 3, 10])
def test_p_is_the_level_at_which_the_interval_reaches_zero(seeds, level):
    spread = VarianceComponents.of(np.random.default_rng(seeds).normal(size=(seeds, 30)))
    assert spread.p_value(spread.margin(level)) == pytest.approx(level, rel=1e-6, abs=0)
    assert spread.p_value(0) == 1


def test_holm_keeps_ties_zeros_and_ones():
    assert holm([0.0, 1.0, 0.02, 0.02, 1e-300]) == pytest.approx([0, 1, 0.06, 0.06, 4e-300], rel=1e-9, abs=0)
    assert holm([]) == []


@given(st.lists(st.tuples(st.integers(0, 5), st.sampled_from("abc"), st.sampled_from("abcd")), min_size=2))
def test_the_jackknife_is_that_of_leaving_out_each_game(rows):
    questions = pd.DataFrame(rows, columns=["game", "answer", "predicted"])
    games = sorted(set(questions["game"]))
    assume(len(games) > 1)
    others = [questions[questions["game"] != game] for game in games]
    without = [weighted_f1(rest["answer"].tolist(), rest["predicted"].tolist()) for rest in others]
    error = np.std(without) * (len(games) - 1) ** 0.5
    assert jackknife_f1(questions).sem() == pytest.approx(error, abs=1e-9)


def test_cases_worked_by_hand():
    # Mean 2 and SD 1 over 3 pairs give t = 2√3; with 2 degrees of freedom p = 1 - t / √(t² + 2).
    found = paired_t([1, 2, 3])
    assert (found.t, found.p) == pytest.approx((12**0.5, 1 - (12 / 14) ** 0.5))
    assert holm([0.01, 0.04, 0.03, 0.5]) == pytest.approx([0.04, 0.09, 0.09, 0.5])
    # Seeds' means 2 and 4, games' means 1, 3 and 5, and no noise.
    spread = VarianceComponents.of(pd.DataFrame([[0, 2, 4], [2, 4, 6]]))
    assert (spread.seeds, spread.games, spread.noise) == pytest.approx((2 / 2, 4 / 3, 0))
    assert spread.margin() == pytest.approx((4.303 + (12.706 - 4.303) * 3 / 7) * (7 / 3) ** 0.5, abs=1e-2)
    assert spread.p_value(spread.margin(0.03)) == pytest.approx(0.03)


@pytest.mark.parametrize(
    ("differences", "note"),
    [([0, 1e-13, 0], "identical"), ([0.1, 0.1, 0.3 - 0.2], "constant difference"), ([4], "needs two pairs")],
)
def test_an_undefined_t_test_says_why(differences, note):
    found = paired_t(differences)
    assert (found.p, found.note) == (None, note)


def test_an_undefined_correlation_says_why():
    assert correlate([1, 2, 3, 4], [0, 0, 0, 1e-13]).note == "undefined: y is the same in every game"
    assert correlate([1, 2], [3, 4]).r is None


def evaluation(table):
    """Of a table with a row a seed and a column a game."""
    seeds, games = np.meshgrid(table.index, table.columns, indexing="ij")
    rows = pd.DataFrame({"seed": seeds.ravel(), "game": games.ravel(), "score": table.to_numpy().ravel()})
    scored = Evaluation("", rows)
    vars(scored).update(by_game=table, shares=table, by_seed=table.mean(axis=1))  # The simulations make thousands.
    return scored


def compare(conditions, reference, margin=MARGIN, planned=0):
    reference = evaluation(reference)
    return as_family(
        {name: contrast(evaluation(table), reference, margin) for name, table in conditions.items()}, planned
    )


def tables(rng, seed_sd, game_sd, noise_sd, subsets=7, games=33, seeds=3):
    """A reference and its subsets, with no true difference. All share how hard each game is."""
    hardness = rng.normal(60, 20, games)
    drawn = [
        pd.DataFrame(
            hardness
            + rng.normal(0, seed_sd, (seeds, 1))
            + rng.normal(0, game_sd, games)
            + rng.normal(0, noise_sd, (seeds, games))
        )
        for _ in range(subsets + 1)
    ]
    return dict(enumerate(drawn[1:])), drawn[0]


@pytest.mark.parametrize(
    ("change", "seeds", "sentence"),
    [
        (0, 3, "Equivalent within ±2: identical scores in every game and seed."),
        (5, 3, "Helps: +5.0 points in every game and seed."),
        (-5, 1, "Inconclusive: -5.0 points, but one seed cannot show how much training varies."),
    ],
)
def test_degenerate_comparisons_are_explained(change, seeds, sentence):
    _, base = tables(np.random.default_rng(0), 1, 1, 1)
    base = base.iloc[:seeds]
    assert verdict_sentence(compare({"x": base + change}, base)["x"]) == sentence


def test_each_verdict_is_reached_and_a_half_finished_study_uses_what_it_has():
    rng = np.random.default_rng(0)
    quiet, base = tables(rng, 0.1, 0.5, 0.5, subsets=3)
    conditions = {
        "same": quiet[0],
        "up": quiet[1] + 8,
        "down": quiet[2].iloc[:2] - 8,
        "elsewhere": base.set_axis([7, 8, 9]),
    }
    found = compare(conditions | {"noisy": base + rng.normal(0, 1, 33) * 30}, base)
    verdicts = {name: comparison.verdict for name, comparison in found.items()}
    assert verdicts == {
        "same": Verdict.EQUIVALENT,
        "up": Verdict.HELPS,
        "down": Verdict.HURTS,
        "elsewhere": Verdict.EQUIVALENT,
        "noisy": Verdict.INCONCLUSIVE,
    }
    assert verdict_sentence(found["down"]).endswith("; 2 and 3 seeds on 33 games).")


# The standard deviations of seeds, games and noise: each dominant in turn, and a mixture.
SOURCES = [(3, 1, 2), (0, 10, 2), (0, 0, 12), (1.5, 5, 8)]
TINY_MARGIN = 1e-6  # So that "equivalent" cannot hide a false "helps".


@pytest.mark.slow
@pytest.mark.parametrize("subsets", [1, 7])
@pytest.mark.parametrize("sds", SOURCES)
def test_with_no_effect_few_families_find_one_and_intervals_cover_zero(sds, subsets):
    rng, trials = np.random.default_rng(1), 200
    families = [compare(*tables(rng, *sds, subsets), TINY_MARGIN).values() for _ in range(trials)]
    alarms = np.mean([any(c.verdict in (Verdict.HELPS, Verdict.HURTS) for c in family) for family in families])
    slack = 2 * (0.05 * 0.95 / trials) ** 0.5
    assert alarms <= 0.05 + slack
    assert np.mean([c.interval[0] <= 0 <= c.interval[1] for family in families for c in family]) >= 0.95 - slack


@pytest.mark.slow
@pytest.mark.parametrize(("seeds", "games"), [(3, 11), (3, 33), (3, 162), (5, 56), (10, 33)])
@pytest.mark.parametrize("game_share", [0, 1, 30])
@pytest.mark.parametrize("seed_share", [0, 1, 4, 10, 100])
def test_coverage_is_93_to_98_percent_whatever_dominates(seeds, games, seed_share, game_share):
    """A share is that source's variance of the mean, in units of the noise's."""
    rng, trials = np.random.default_rng(4), 5000
    drawn = rng.normal(size=(trials, seeds, games)) + rng.normal(size=(trials, 1, games)) * (game_share / seeds) ** 0.5
    drawn += rng.normal(size=(trials, seeds, 1)) * (seed_share / games) ** 0.5
    covered = np.mean([abs(table.mean()) <= VarianceComponents.of(table).margin() for table in drawn])
    assert 0.93 <= covered <= 0.98


@pytest.mark.parametrize("sds", SOURCES)
def test_unequal_seeds_do_not_make_the_interval_too_narrow(sds):
    rng, trials = np.random.default_rng(5), 300
    covered = 0
    for _ in range(trials):
        conditions, reference = tables(rng, *sds, subsets=1, seeds=5)
        fewer = reference.iloc[:3]
        difference = conditions[0].to_numpy().mean() - fewer.to_numpy().mean()
        covered += abs(difference) <= VarianceComponents.of_difference(conditions[0], fewer).margin()
    assert covered / trials >= 0.95 - 2 * (0.05 * 0.95 / trials) ** 0.5


@pytest.mark.slow
@pytest.mark.parametrize("rule", interval_rules.RULES)
def test_the_manuals_table_of_interval_rules_is_what_the_simulation_gives(rule):
    assert interval_rules.table_row(rule) in (ROOT / "docs" / "method.md").read_text(encoding="utf-8")


def test_a_predictor_without_seeds_gets_the_t_interval_over_games():
    first, second = np.random.default_rng(0).normal(50, 10, (2, 20))
    found = compare({"x": pd.DataFrame([first], [SEEDLESS])}, pd.DataFrame([second], [SEEDLESS]))["x"]
    test = stats.ttest_rel(first, second)
    assert (*found.interval, found.p) == pytest.approx((*test.confidence_interval(), test.pvalue))
    assert f"With 20 games, a true difference of under {found.detectable:.1f} points" in verdict_sentence(found)


def test_a_comparison_has_one_interval_whatever_stands_beside_it():
    conditions, base = tables(np.random.default_rng(0), 3, 1, 2)
    family = compare(conditions | {"tied": base}, base)
    assert family[0].interval == compare({0: conditions[0]}, base)[0].interval and family["tied"].interval == (0, 0)


def test_a_significant_difference_within_the_margin_is_real_but_small():
    conditions, base = tables(np.random.default_rng(0), 0, 0.3, 0.3, subsets=1)
    assert verdict_sentence(compare({"x": conditions[0] + 1}, base)["x"]).startswith("Real but small: +")


def test_a_t_test_that_the_verdict_overrules_is_explained():
    conditions, base = tables(np.random.default_rng(0), 0, 0, 1, subsets=1)
    found = compare({0: conditions[0].add([0, 1, 8], axis=0)}, base)[0]
    assert found.verdict is Verdict.INCONCLUSIVE and "by game gives p < 0.05" in disagreement(found)
    assert "leaves out the variation between seeds" in disagreement(found)


@pytest.mark.slow
@pytest.mark.parametrize("sds", SOURCES)
def test_an_effect_that_is_called_detectable_is_found_about_four_times_in_five(sds):
    rng = np.random.default_rng(2)
    effect = np.mean([c.detectable**2 for _ in range(40) for c in compare(*tables(rng, *sds)).values()]) ** 0.5
    found = []
    for _ in range(200):
        conditions, base = tables(rng, *sds)
        found.append(compare(conditions | {0: conditions[0] + effect}, base, TINY_MARGIN)[0].verdict is Verdict.HELPS)
    assert 0.72 <= np.mean(found) <= 0.95  # Where there is only noise, the stated effect errs on the large side.


@pytest.mark.slow
@pytest.mark.parametrize("unsteady", [["reference"], [0], [0, 1]])
def test_tied_subsets_do_not_lend_certainty_to_an_unsteady_one(unsteady):
    rng, trials, alarms, covered = np.random.default_rng(3), 400, [], []
    for _ in range(trials):
        scores = dict.fromkeys(["reference", *range(7)], pd.DataFrame([rng.normal(60, 20, 33)] * 3))
        scores |= {name: scores[name] + rng.normal(0, 6, (3, 1)) + rng.normal(0, 3, (3, 33)) for name in unsteady}
        reference = scores.pop("reference")
        family = compare(scores, reference, TINY_MARGIN)
        alarms.append(any(c.verdict in (Verdict.HELPS, Verdict.HURTS) for c in family.values()))
        covered.append(family[0].interval[0] <= 0 <= family[0].interval[1])
    slack = 2 * (0.05 * 0.95 / trials) ** 0.5
    assert np.mean(alarms) <= 0.05 + slack and np.mean(covered) >= 0.95 - slack


def test_subsets_that_have_not_run_yet_still_count_in_the_correction():
    conditions, base = tables(np.random.default_rng(0), 0, 2, 2, subsets=1)
    alone, early = (compare({"x": conditions[0] + 6}, base, planned=planned)["x"] for planned in (1, 7))
    assert early.p == pytest.approx(7 * alone.p)


def test_a_few_games_with_the_same_score_give_no_interval():
    assert evaluation(pd.DataFrame([[80.0] * 5], index=[-1])).interval is None
    assert evaluation(pd.DataFrame([[80.0] * 6], index=[-1])).interval == (80, 80)
