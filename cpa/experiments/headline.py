"""The findings of a corpus's runs in two plain sentences, for a reader who has not seen the paper."""

from cpa.core.tasks import Task
from cpa.evaluation.conditions import Condition
from cpa.evaluation.contrast import Contrast, Verdict, signed
from cpa.evaluation.results import Results
from cpa.evaluation.scoreboard import standings
from cpa.evaluation.setups import Setup
from cpa.experiments.ablation import OVERALL, ablation, families
from cpa.experiments.mechanisms import effects
from cpa.predictors.interface.declaration import Declaration
from cpa.predictors.shipped import FEATURED

_NO_CHAT = "a rule that reads no chat"
_ROLES = {FEATURED: "ours", "graph": "our reimplementation of the paper's model"}
_SAYS = {
    Verdict.HELPS: "helps",
    Verdict.HURTS: "hurts",
    Verdict.SMALL: "makes a real but small difference to",
    Verdict.EQUIVALENT: "makes no difference to",
    Verdict.INCONCLUSIVE: "may or may not help",
}


def _model_role(predictor: Declaration) -> str:
    return _ROLES.get(predictor.name, "") if predictor.kind == "model" else ""


def _role(condition: Condition) -> str:
    spec = condition.spec
    if spec.predictor.kind == "control":
        return "" if spec.predictor.reads else _NO_CHAT
    is_plain = not (spec.variants or spec.trained_on or spec.train_corpus or spec.train_games)
    return _model_role(spec.predictor) if is_plain else ""


def _by_role(results: Results, setup: Setup, task: Task) -> dict[str, Condition]:
    """Words go before labels. Of the models the best on validation counts, and of the rules the strongest."""

    def merit(condition: Condition) -> tuple[bool, float]:
        return not condition.spec.reads("M"), (condition.validation_f1 or 0) if condition.runs else condition.f1

    ranked = sorted(standings(results, setup, task), key=merit)
    return {_role(condition): condition for condition in ranked if _role(condition)}


def scores_sentence(results: Results, setup: Setup) -> str:
    omk = _by_role(results, setup, Task.OMK)
    pmk = _by_role(results, setup, Task.PMK)
    roles = sorted(omk.keys() & pmk.keys(), key=[*_ROLES.values(), _NO_CHAT].index)
    if not roles:
        return ""
    first, *others = roles
    who = first
    if first != _NO_CHAT:
        inputs = results.corpus.environment.modalities["M"] if omk[first].spec.reads("M") else "words alone"
        who += f", from the {inputs},"
    games = "simulated test games" if results.corpus.simulated else "test games"
    sentence = (
        f"On {len(omk[first].games)} {games}, {who} scores {omk[first].f1:.0f} of 100 at "
        f"finding what a player lacks and {pmk[first].f1:.0f} at what the partner lacks"
    )
    if others:
        sentence += "; " + " and ".join(f"{role} {omk[role].f1:.0f} and {pmk[role].f1:.0f}" for role in others)
    return f"{sentence}."


def _effect(what: str, whom: str, gain: Contrast) -> str:
    if gain.verdict is Verdict.NO_EVIDENCE:
        return f"{whom} learnt nothing, so it cannot show whether {what} helps"
    size = f"{signed(gain.difference)} points"
    if gain.interval:
        size += f", between {signed(gain.interval[0])} and {signed(gain.interval[1])}"
    return f"{what} {_SAYS[gain.verdict]} {whom} ({size})"


def _clauses(results: Results, setup: Setup) -> dict[str, str]:
    clauses = {}
    for effect in effects(results, setup):
        role = _model_role(effect.mechanism.whole.predictor)
        is_top_rung = effect.mechanism.is_offered and not effect.mechanism.whole.variants
        if role and is_top_rung and effect.measure == OVERALL:
            clauses["mechanism"] = _effect(effect.mechanism.name, role, effect.contrast)
    for family in families(results, setup, "features"):
        role = _model_role(family.predictor)
        gain = ablation(results, family, OVERALL).contrasts.get(family.subsets[-1])
        if role and gain and not family.variants:
            clauses["features"] = _effect("ToM input", role, gain)
    for family in families(results, setup, "labels"):
        role = _model_role(family.predictor)
        gain = ablation(results, family, Task.PMK).contrasts.get(family.subsets[-1])
        if role == _ROLES[FEATURED] and gain and not family.variants:
            clauses["labels"] = _effect("being told the true ToM answers", f"{role} on what the partner lacks", gain)
    return clauses


def tom_sentence(results: Results, setup: Setup) -> str:
    """From this set-up, and from the others where it has no answer."""
    clauses: dict[str, str] = {}
    for asked in reversed(list(dict.fromkeys([setup, *results.setups]))):
        clauses |= _clauses(results, asked)
    text = "; ".join(clauses[kind] for kind in ("mechanism", "labels", "features") if kind in clauses)
    return f"{text[:1].upper()}{text[1:]}." if text else ""
