"""What a figure's marks are, and how many seeds and games lie behind them. Each is said from the figure's own data."""

from collections.abc import Collection, Iterable, Sequence

from cpa.analysis.experiments.correlation import CorrelationPanel
from cpa.analysis.scores.contrast import Contrast, Verdict
from cpa.analysis.scores.evaluation import Evaluation
from cpa.core.errors import counted
from cpa.report.figures.scores import LEARNT_NOTHING_MARK, Bar
from cpa.report.figures.style import GREY


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def count_range(counts: Iterable[int], noun: str) -> str:
    """As in "3 seeds" and "1 to 3 seeds". Zeros do not count, and without others it is empty."""
    distinct = sorted(set(counts) - {0})
    if len(distinct) > 1:
        return f"{distinct[0]} to {counted(distinct[-1], noun)}"
    return counted(distinct[0], noun) if distinct else ""


def design(evaluations: Collection[Evaluation]) -> str:
    """As in "33 test games and 3 seeds"."""
    noun = next((evaluation.scale.games for evaluation in evaluations), "")
    games = count_range((len(evaluation.games) for evaluation in evaluations), noun)
    seeds = count_range((len(evaluation.seeds) for evaluation in evaluations), "seed")
    return f"{games} and {seeds}" if seeds else games


def _intervals(bars: str, kind: str, with_bars: Collection[Evaluation], without: Collection[Evaluation]) -> str:
    has_one_seed = any(len(evaluation.seeds) == 1 for evaluation in without)
    too_few = "only one seed" if has_one_seed else f"too few games ({design(without)})"
    if not with_bars:
        return f"There are no intervals, with {too_few}." if without else ""
    return sentences(
        f"{bars} are {kind} over {design(with_bars)}.", f"A point without one has {too_few}." if without else ""
    )


def score_intervals(evaluations: Collection[Evaluation], bars: str = "Bars") -> str:
    with_bars = [evaluation for evaluation in evaluations if evaluation.interval]
    return _intervals(bars, "95% intervals", with_bars, [other for other in evaluations if not other.interval])


def _sides(contrasts: Iterable[Contrast]) -> list[Evaluation]:
    return [side for contrast in contrasts for side in (contrast.a, contrast.b)]


def paired_intervals(contrasts: Collection[Contrast], bars: str = "Bars") -> str:
    if not contrasts:
        return ""
    with_bars = _sides(contrast for contrast in contrasts if contrast.interval)
    without = _sides(contrast for contrast in contrasts if not contrast.interval)
    widest = max(contrasts, key=lambda contrast: contrast.margin)
    band = f"The band is ±{widest.margin:g} {widest.a.scale.unit}."
    return sentences(_intervals(bars, "paired 95% intervals (thick: 90%)", with_bars, without), band)


def on_verdicts(contrasts: Collection[Contrast]) -> str:
    """For the notes of a figure that has `paired_intervals`."""
    family = count_range((contrast.family_size for contrast in contrasts if contrast.family_size > 1), "comparison")
    corrected, rest = "Verdicts", "bars"
    if any(contrast.family_size <= 1 for contrast in contrasts):
        corrected, rest = "The verdicts on choices of ToM input", "the other verdicts and the bars"
    has_bars = any(contrast.interval for contrast in contrasts)
    has_ties = any(gain.identical and gain.verdict is Verdict.INCONCLUSIVE for gain in contrasts)
    return sentences(
        "Where a thick bar lies within the band, the two count as equivalent." if has_bars else "",
        "A grey point at 0 changed no score, but has too few games for a verdict." if has_ties else "",
        f"{corrected} are corrected for {family} by Holm's method, and {rest} are not." if family else "",
    )


def bars_key(bars: Collection[Bar], games: Iterable[int]) -> str:
    """`games` has the number of test games behind each bar."""
    seeds = count_range((len(bar.seeds) for bar in bars if len(bar.seeds) > 1), "seed")
    return sentences(
        f"A bar is the F1 on {count_range(games, 'test game') or 'the test games'}.",
        f"With dots, it is the mean over {seeds}." if seeds else "",
        "Grey bars are baselines." if any(bar.colour == GREY for bar in bars) else "",
        f"{LEARNT_NOTHING_MARK} It learnt nothing." if any(bar.learnt_nothing for bar in bars) else "",
    )


def scores_title(title: str, seeds: Iterable[int]) -> str:
    """`seeds` has the number of seeds behind each score."""
    return f"{title}: test F1" + (", mean ± SD over seeds" if max(seeds, default=0) > 1 else "")


def points_key(panels: Sequence[CorrelationPanel]) -> str:
    games = count_range((len(panel.points) for panel in panels), "test game")
    return sentences(
        f"A point is one of {games}.",
        "The dotted line is the fit." if any(panel.fit.p is not None for panel in panels) else "",
        "A ring marks a gain at ToM F1 0." if any(panel.points["ringed"].any() for panel in panels) else "",
    )
