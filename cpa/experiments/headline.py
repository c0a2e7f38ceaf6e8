"""The findings of a corpus's runs in two plain sentences, for a reader who has not seen the paper."""

from cpa.core.tasks import CPA_TASKS, Task
from cpa.evaluation.conditions import Condition
from cpa.evaluation.results import Results, Setup
from cpa.evaluation.scoreboard import standings
from cpa.evaluation.verdict import Comparison, Verdict, signed
from cpa.experiments.ablation import OVERALL, ablation, families
from cpa.experiments.mechanisms import effects
from cpa.predictors.interface.declaration import Declaration
from cpa.predictors.shipped import FEATURED

_NO_CHAT = "a rule that reads no chat"
_ROLES = {FEATURED: "ours", "graph": "the paper's model"}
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
    return "" if spec.variants or spec.trained_on else _model_role(spec.predictor)


def _by_role(results: Results, setup: Setup) -> dict[str, tuple[Condition, Condition]]:
    """OMK and PMK. Words go before labels, and of the rules the strongest counts."""
    omk, pmk = (
        {
            _role(own): own
            for own in sorted(
                standings(results, setup, task), key=lambda c: (not c.spec.reads("M"), c.validation_f1 or c.f1)
            )
        }
        for task in CPA_TASKS
    )
    return {
        role: (omk[role], pmk[role])
        for role in sorted(omk, key=lambda role: (role == _NO_CHAT, role))
        if role and role in pmk
    }


def scores_sentence(results: Results) -> str:
    found = max(
        (_by_role(results, setup) for setup in results.setups or [results.usual_setup]),
        key=lambda own: (len(own), sum(len(c.by_game.columns) for c, _ in own.values())),
    )
    if not found:
        return ""
    (first, (omk, pmk)), *others = found.items()
    source = ""
    if first != _NO_CHAT:
        modalities = results.corpus.environment.modalities
        source = f", from the {modalities['M']}," if omk.spec.reads("M") else ", from the words alone,"
    rest = " and ".join(f"{role} {own.f1:.0f} and {theirs.f1:.0f}" for role, (own, theirs) in others)
    return (
        f"On {len(omk.by_game.columns)} {'simulated ' * results.corpus.simulated}test games, "
        f"{first}{source} scores {omk.f1:.0f} of 100 at "
        f"finding what a player lacks and {pmk.f1:.0f} at what the partner lacks{f'; {rest}' if rest else ''}."
    )


def _effect(what: str, whom: str, comparison: Comparison) -> str:
    if comparison.verdict is Verdict.NO_EVIDENCE:
        return f"{whom} learnt nothing, so it cannot show whether {what} helps"
    ends = f", between {signed(own[0])} and {signed(own[1])}" if (own := comparison.interval) else ""
    return f"{what} {_SAYS[comparison.verdict]} {whom} ({signed(comparison.mean)} points{ends})"


def tom_sentence(results: Results) -> str:
    parts = {}
    for setup in reversed(results.setups):
        for effect in (own for own in effects(results, setup) if own.measure == OVERALL):
            parts["mechanism"] = _effect(
                effect.mechanism.name, _model_role(effect.mechanism.whole.predictor), effect.comparison
            )
        for family in (
            own for own in families(results, setup, "features") if _model_role(own.predictor) and not own.variants
        ):
            if comparison := ablation(results, family, OVERALL).comparisons.get(family.subsets[-1]):
                parts["features"] = _effect("ToM input", _model_role(family.predictor), comparison)
        for family in families(results, setup, "labels"):
            comparison = ablation(results, family, Task.PMK).comparisons.get(family.subsets[-1])
            if comparison and family.predictor.name == FEATURED and not family.variants:
                whom = f"{_model_role(family.predictor)} on what the partner lacks"
                parts["labels"] = _effect("being told the true ToM answers", whom, comparison)
    text = "; ".join(parts[kind] for kind in ("mechanism", "labels", "features") if kind in parts)
    return f"{text[:1].upper()}{text[1:]}." if text else ""
