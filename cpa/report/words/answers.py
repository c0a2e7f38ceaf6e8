"""The answer with which an analysis page opens, in a sentence or two. Each is said from the page's own numbers."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import pandas as pd

from cpa.analysis.experiments.ablation import OVERALL, Ablation, subset_label
from cpa.analysis.experiments.correlation import CorrelationPanel
from cpa.analysis.experiments.mechanisms import Effects, Mechanism
from cpa.analysis.experiments.sensitivity import Dial
from cpa.analysis.scores.contrast import ALPHA, MARGIN, Contrast, Verdict, contrast
from cpa.analysis.scores.preference import best
from cpa.analysis.scores.results import Results
from cpa.analysis.scores.scoreboard import standings
from cpa.analysis.scores.setups import Setup
from cpa.analysis.scores.statistics import holm
from cpa.core.errors import counted, listed
from cpa.core.tasks import CPA_TASKS, Task
from cpa.inside.diagnostic import PROBE_INPUTS
from cpa.report.words.verdicts import interval_in_words, signed
from cpa.runs.naming import TOM_INPUT_NAMES

_SAYS = {
    Verdict.HELPS: "helps",
    Verdict.HURTS: "hurts",
    Verdict.SMALL: "makes a real but small difference",
    Verdict.EQUIVALENT: "makes no difference",
    Verdict.INCONCLUSIVE: "may or may not help",
    Verdict.NO_EVIDENCE: "cannot be judged, as the model learnt nothing,",
}
_AGAINST = {
    Verdict.HELPS: "beats",
    Verdict.HURTS: "loses to",
    Verdict.SMALL: "differs little from",
    Verdict.EQUIVALENT: "ties with",
}
_CANNOT_TELL = "These runs cannot tell."
_MEASURES = {Task.OMK: "what a player lacks", Task.PMK: "what the partner lacks"}


def as_sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."


def in_a_word(gains: Sequence[Contrast], planned: int) -> str:
    """Answers "does it help?" for all of these together. A word on fewer than were `planned` would claim too much."""
    if len(gains) < planned:
        return f"Only {len(gains)} of {planned} comparisons have their runs."
    verdicts = {gain.verdict for gain in gains}
    if verdicts == {Verdict.HELPS}:
        return "Yes."
    if Verdict.HELPS in verdicts:
        return "In part."
    if verdicts & {Verdict.INCONCLUSIVE, Verdict.NO_EVIDENCE}:
        return _CANNOT_TELL
    return "No."


def _size(gain: Contrast) -> str:
    interval = "" if gain.identical else interval_in_words(gain)
    return ", ".join(filter(None, [f"{signed(gain.difference)} points", interval]))


def effect_sentence(what: str, whom: str, gains: Mapping[Task, Contrast]) -> str:
    """Each task has its own verdict, since a mean over both could hide that only one gains."""
    if all(gain.verdict is Verdict.NO_EVIDENCE for gain in gains.values()):
        return as_sentence(f"{whom} learnt nothing, so it cannot show whether {what} helps")
    largest_first = sorted(gains.items(), key=lambda item: -abs(item[1].difference))
    clauses = [f"{_SAYS[gain.verdict]} on {_MEASURES[task]} ({_size(gain)})" for task, gain in largest_first]
    return f"For {whom}, {what} {', and '.join(clauses)}."


def _on_games(gains: Iterable[Contrast]) -> str:
    return counted(max(len(gain.games) for gain in gains), "test game")


def _verdict_on_all(gains: Sequence[Contrast], planned: int) -> str:
    word = in_a_word(gains, planned)
    return f"On {_on_games(gains)}, these runs cannot tell." if word == _CANNOT_TELL else word


def subsets_answer(ablations: Sequence[Ablation]) -> str:
    """On the fullest choice of ToM inputs, and then on the other choices."""
    compared = [ablation for ablation in ablations if ablation.contrasts and ablation.measure != OVERALL]
    if not compared:
        return ""
    family = compared[0].family
    fullest = max((subset for ablation in compared for subset in ablation.contrasts), key=family.subsets.index)
    of_fullest = {Task(one.measure): one.contrasts[fullest] for one in compared if fullest in one.contrasts}
    what = f"adding {TOM_INPUT_NAMES[family.tom_input]} ({subset_label(fullest)})"
    gains = [gain for ablation in compared for gain in ablation.contrasts.values()]
    planned = sum(map(family.has, CPA_TASKS)) * (len(family.subsets) - 1)
    answer = f"{_verdict_on_all(gains, planned)} {effect_sentence(what, family.model_in_words, of_fullest)}"
    others = Counter(gain.verdict for gain in gains if gain not in of_fullest.values())
    if not others:
        return answer
    tally = listed([f"“{verdict}” in {others[verdict]}" for verdict in Verdict if others[verdict]])
    return f"{answer} For the other choices of input, the verdict is {tally} of {counted(others.total(), 'test')}."


def gains_by_mechanism(found: Effects) -> dict[Mechanism, dict[Task, Contrast]]:
    """Of those that Ablations offers. One that is measured in the whole model comes before those that it builds on."""
    return {
        mechanism: {task: found[mechanism][task] for task in CPA_TASKS if task in found[mechanism]}
        for mechanism in sorted(found, key=lambda mechanism: len(mechanism.whole.variants))
        if mechanism.is_offered
    }


def mechanisms_answer(found: Effects) -> str:
    """On the first mechanism alone, which is the one that the page asks about."""
    for mechanism, gains in gains_by_mechanism(found).items():
        sentence = effect_sentence(mechanism.name, mechanism.whole.model_in_words, gains)
        word = _verdict_on_all(list(gains.values()), sum(map(mechanism.ablated.has, CPA_TASKS)))
        return sentence if mechanism.whole.variants else f"{word} {sentence}"
    return ""


@lru_cache(maxsize=16)
def against_rules_answer(results: Results, setup: Setup, tasks: tuple[Task, ...]) -> str:
    """The model that is best on validation, against the strongest rule that reads no more than it does."""
    sentences, gains, reads_moves = [], [], False
    for task in tasks:
        ranked = standings(results, setup, task)
        models = [condition for condition in ranked if condition.runs and condition.validation_f1 is not None]
        if not models:
            continue
        model = best(models)
        rules = [rule for rule in ranked if not rule.runs and not rule.spec.is_oracle]
        fair = [rule for rule in rules if model.spec.may_read_moves or not rule.spec.may_read_moves]
        if fair:
            rule = max(fair, key=lambda rule: rule.f1)
            gain = contrast(model.evaluation, rule.evaluation)
            says = _AGAINST.get(gain.verdict, "is not shown to beat")
            about = _MEASURES.get(task, f"{task.label} questions")
            sentences.append(f"On {about}, {model.name} {says} “{rule.name}” ({_size(gain)}).")
            gains.append(gain)
            reads_moves |= model.spec.may_read_moves
    if not gains:
        return ""
    moves = results.corpus.environment.modalities.get("M")
    among = f", of those that read no {moves}" if moves and not reads_moves else ""
    how = f"That is on {_on_games(gains)}, for the best model on validation and the best rule{among}."
    return " ".join([*sentences, how])


def sensitivity_answer(dial: Dial) -> str:
    def found_at(reveal: float) -> str:
        verdicts = [gains[reveal].verdict for gains in dial.values() if reveal in gains]
        return f"{verdicts.count(Verdict.HELPS)} of {counted(len(verdicts), 'comparison')}"

    tested = [reveal for gains in dial.values() for reveal in gains]
    return (
        f"With the simulator's dial at {max(tested):g}, ToM input helps in {found_at(max(tested))}. "
        f"At {min(tested):g} it helps in {found_at(min(tested))}."
    )


def probing_answer(scores: pd.DataFrame) -> str:
    """`scores` has the `f1` of each `task`, `input` and seed."""
    tom = PROBE_INPUTS[0]
    means = scores.groupby(["task", "input"], sort=False)["f1"].mean().unstack()
    others = means.drop(columns=tom).max(axis=1)
    is_ahead = means[tom] > others + MARGIN
    short = "There is little sign of it."
    if is_ahead.any():
        short = "It seems so." if is_ahead.all() else "On some questions, perhaps."
    pairs = [
        f"{means[tom][task]:.1f} against {others[task]:.1f} on {Task(task).label}" for task in scores["task"].unique()
    ]
    return (
        f"{short} The probe's F1 on the ToM model, against its best on any other input, is {listed(pairs)}. "
        "These differences are not tested."
    )


def correlation_answer(panels: Sequence[CorrelationPanel]) -> str:
    fitted = [
        (panel, panel.fit.r, panel.fit.p) for panel in panels if panel.fit.r is not None and panel.fit.p is not None
    ]
    if not fitted:
        return f"These games cannot tell. The correlation is {panels[0].fit.note}."
    corrected = holm([p for _, _, p in fitted])
    games = counted(max(panel.fit.points for panel, _, _ in fitted), "test game")
    significant = [(panel, r) for (panel, r, _), p in zip(fitted, corrected, strict=True) if p < ALPHA]
    links = [
        f"{panel.tom_task.label} and the gain on {_MEASURES[panel.cpa_task]} (r = {r:.2f})"
        for panel, r in significant
        if not panel.rests_on_one_game
    ]
    if links:
        return f"On {games}, there is a link between {', and between '.join(links)}."
    if significant:
        return (
            f"No link is shown on {games}. Where a panel seems to have one, it vanishes if a single game is left out."
        )
    strongest = max((r for _, r, _ in fitted), key=abs)
    return f"No link is shown on {games}. The strongest correlation, r = {strongest:z.2f}, could be chance."
