"""A contrast as a sentence."""

from cpa.analysis.scores.contrast import ALPHA, Contrast, Verdict
from cpa.core.errors import counted


def signed(points: float, decimals: int = 1) -> str:
    """With its sign, unless it rounds to zero."""
    return f"{points:+.{decimals}f}" if round(points, decimals) else f"{0:.{decimals}f}"


def p_text(p: float) -> str:
    if p < 0.001:
        return "p < 0.001"
    return f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def _design(tested: Contrast) -> str:
    games = counted(len(tested.games), "game")
    counts = dict.fromkeys(str(len(side.seeds)) for side in (tested.a, tested.b) if side.seeds)
    return f"{' and '.join(counts)} seeds on {games}" if counts else games


def interval_in_words(tested: Contrast, sign: int = 1) -> str:
    """The one that the verdict rests on. With a `sign` of -1 it is of B minus A."""
    is_within_margin = tested.verdict in (Verdict.EQUIVALENT, Verdict.SMALL)
    level, interval = (90, tested.equivalence_interval) if is_within_margin else (95, tested.interval)
    if interval is None:
        return ""
    low, high = sorted(sign * end for end in interval)
    return f"{level}% interval {signed(low, tested.decimals)} to {signed(high, tested.decimals)}"


def _power(tested: Contrast) -> str:
    if tested.detects_nothing:
        return f"{_design(tested)} are too few to show a difference of any size."
    least = f"{tested.detectable:.{tested.decimals}f} {tested.a.scale.unit}"
    return f"With {_design(tested)}, a true difference of under {least} would often go unnoticed."


def _finding(tested: Contrast, points: str, sign: int = 1) -> str:
    """What follows the verdict in a sentence. `points` is the size of the difference."""
    change = "identical scores in every game" if tested.identical else f"{points} {tested.a.scale.unit}"
    if tested.untrained:
        return f"{change}, but neither model learnt anything, so this says nothing about what they were given."
    if tested.why_untestable:
        return f"{change}, but {tested.why_untestable}."
    if tested.p is None:
        where = "" if tested.identical else " in every game"
        return f"{change}{where} and seed." if tested.a.seeds or tested.b.seeds else f"{change}{where}."
    test = f"{interval_in_words(tested, sign)}, {p_text(tested.p)}"
    if tested.verdict is Verdict.INCONCLUSIVE:
        return f"{change} ({test}). {_power(tested)}"
    return f"{change} ({test}; {_design(tested)})."


def verdict_sentence(tested: Contrast) -> str:
    verdict = tested.verdict.capitalize()
    if tested.verdict is Verdict.EQUIVALENT:
        verdict += f" within ±{tested.margin:g}"
    return f"{verdict}: {_finding(tested, signed(tested.difference, tested.decimals))}"


def sentence_on_sides(tested: Contrast) -> str:
    """For two predictors that a page or a command calls A and B. It counts from the one that is ahead."""
    ahead = "A" if tested.is_a_ahead else "B"
    finding = _finding(tested, f"{abs(tested.difference):.{tested.decimals}f}", 1 if tested.difference >= 0 else -1)
    lead = finding if tested.identical else f"{ahead} is ahead by {finding}"
    if tested.verdict in (Verdict.HELPS, Verdict.HURTS):
        return f"{ahead} is better by {finding}"
    if tested.verdict is Verdict.EQUIVALENT:
        return f"They are equivalent within ±{tested.margin:g}: {lead}"
    if tested.verdict is Verdict.SMALL:
        return f"They differ, but by less than {tested.margin:g}: {lead}"
    return f"Neither is shown to be better: {lead}"


def disagreement(tested: Contrast) -> str:
    """Why an uncorrected t-test and the verdict differ, if they do."""
    p_by_unit = {"seed": tested.t_test_by_seed.p, "game": tested.t_test_by_game.p}
    significant = [unit for unit, p in p_by_unit.items() if p is not None and p < ALPHA]
    if tested.verdict in (Verdict.HELPS, Verdict.HURTS, Verdict.SMALL):
        agrees = significant or tested.p is None
        return "" if agrees else "The verdict uses seeds and games together; a t-test uses one."
    if not significant:
        return ""
    if tested.untrained:
        why = "neither model learnt anything"
    elif tested.uncorrected_p is not None and tested.uncorrected_p < ALPHA:
        why = "it does not survive Holm's correction for trying several"
    elif len(significant) == 2:
        why = "each leaves out the variation that the other counts"
    else:
        why = f"it leaves out the variation between {'games' if significant == ['seed'] else 'seeds'}"
    return f"The t-test by {' and by '.join(significant)} gives p < {ALPHA}, but {why}."
