"""What a look inside a network shows: as sentences, and as rows for programs."""

from typing import Any

from cpa.analysis.experiments.inside_verdicts import over_games
from cpa.analysis.experiments.looking_inside import Look
from cpa.analysis.scores.conditions import LEARNT_NOTHING
from cpa.analysis.scores.contrast import Contrast, Verdict
from cpa.core.errors import counted, listed
from cpa.core.tasks import Task
from cpa.inside.erasure import CONTROL, ERASED, RESIDUAL, WHOLE
from cpa.inside.probing import INPUTS, RAW, TRAINED, UNTRAINED
from cpa.inside.samples import END, MOMENTS
from cpa.report.words.captions import sentences
from cpa.report.words.verdicts import signed

_MOST_NAMED = 4  # Sites in one sentence.
_ONE_SEED = "One seed cannot tell."
_NO_WORSE = (Verdict.EQUIVALENT, Verdict.SMALL, Verdict.HELPS)


def _has_one_seed(look: Look) -> bool:
    return look.network.spec.is_seeded and len({run.seed for run in look.network.runs}) == 1


def cautions(look: Look) -> list[str]:
    """What a reader must know about the network's runs."""
    network = look.network
    said = [f"This network {shortfall}" for shortfall in network.shortfalls]
    if _has_one_seed(look):
        said.append("It has one seed, so intervals speak of that network alone. A verdict needs further seeds.")
    if network.learnt_nothing:
        said.append(LEARNT_NOTHING)
    if look.asked.concept != look.concept.name:
        said.append(f"It has no state for the edges that the player knows, so the concept is {look.concept.name}.")
    if network.spec.predictor.is_prompted:
        said.append("The edges of one question share a state, so no probe can tell those apart.")
    return said


def _where(sites: list[str]) -> str:
    return listed(sites) if len(sites) <= _MOST_NAMED else counted(len(sites), "site")


def _taught(look: Look) -> str:
    """Empty unless training had the concept among its targets."""
    spec = look.network.spec
    targets = () if spec.predictor.is_prompted else (look.task, *spec.joint_tasks)
    task = next(filter(look.concept.is_part_of, targets), None)
    if task is None:
        return ""
    share = "" if look.is_the_answer or task.is_tom else "part of "
    return f"Training taught it this, as it is {share}the answer to {task.label}."


def presence_answer(look: Look) -> str:
    """To "Is it there?"."""
    presence = look.presence
    site = max(presence.emerged or look.sites, key=lambda site: presence.aucs[site, TRAINED, END])
    trained, untrained, raw = (presence.at_end[site, source].score for source in (TRAINED, UNTRAINED, RAW))
    if _has_one_seed(look):
        verdict = _ONE_SEED
    elif presence.emerged:
        verdict = f"Yes, and it emerged at {_where(presence.emerged)}."
    else:
        verdict = "Yes, but it is not shown to have emerged." if presence.readable else "It is not shown to be."
    return sentences(
        verdict,
        f"After the chat, a probe at {site} reads {look.concept.words} with an AUC of {trained:.1f}, "
        f"against {untrained:.1f} from the untrained network and {raw:.1f} from the raw input.",
        _taught(look) if presence.emerged else "",
    )


def _at_the_head(look: Look, site: str) -> str:
    if look.concept.is_part_of(look.task):
        why = f"the concept is {'' if look.is_the_answer else 'part of '}the answer to {look.task.label}"
    else:
        why = "the edited edges no longer reach the answer"
    is_users = not (look.network.spec.predictor.is_shipped or look.network.spec.predictor.parent)
    remedy = "If layers follow that site, mark the head's input as a further one." if is_users else ""
    return sentences(f"At the last site ({site}), just before the head, erasure proves nothing: {why}.", remedy)


def erasure_caution(look: Look, site: str) -> str:
    """Why a cost at this site says less than it seems to."""
    if site in look.use.at_the_head:
        return _at_the_head(look, site)
    if look.is_the_answer:
        return f"Here it is the whole answer to {look.task.label}, so a cost shows only where that is worked out."
    if look.concept.is_part_of(look.task):
        return f"Other cues to the answer to {look.task.label} go with the concept, and are erased with it."
    return ""


def _use_verdict(look: Look, telling: list[str]) -> str:
    use = look.use
    if _has_one_seed(look):
        return _ONE_SEED
    if use.used:
        return f"Yes, at {_where(use.used)}."
    if not use.costly and all(use.beyond_control[WHOLE][site].verdict in _NO_WORSE for site in telling):
        return "No more than a random feature is."
    return "It is not shown to be."


def _change(change: Contrast) -> str:
    interval = " (95% interval {} to {})".format(*map(signed, change.interval)) if change.interval else ""
    return signed(change.difference) + interval


def use_answer(look: Look) -> str:
    """To "Is it used?"."""
    use = look.use
    telling = [site for site in look.sites if site not in use.at_the_head]
    last_site_caution = next((_at_the_head(look, site) for site in look.sites if site in use.at_the_head), "")
    if not telling:
        return sentences("Erasure cannot tell.", last_site_caution)
    site = min(use.used or use.costly or telling, key=lambda site: use.changes[site, WHOLE, ERASED].difference)
    control = signed(use.changes[site, WHOLE, CONTROL].difference)
    residual = _change(use.changes[site, RESIDUAL, ERASED])
    spared = f"But that also erases cues from the player's own part. Sparing those, the change is {residual}."
    return sentences(
        _use_verdict(look, telling),
        f"Erasing it at {site} changes the F1 on {look.task.label} by {_change(use.changes[site, WHOLE, ERASED])}, "
        f"and the control edit by {control}.",
        spared if site in use.costly and site not in use.used else "",
        erasure_caution(look, site) if use.used else "",
        last_site_caution,
    )


def steering_answer(look: Look, site: str) -> str:
    """Empty where the task does not say which way a prediction should move."""
    steering = look.use.steering.get(site)
    if steering is None:
        return ""
    rightly = steering.rightly
    interval = " (95% interval {:.1f} to {:.1f})".format(*rightly.interval) if rightly.interval else ""
    direction = "raise" if look.task is Task.OMK else "lower"
    return (
        f"Believing that the partner knows an edge should {direction} its probability. Over "
        f"{counted(len(rightly.games), 'test game')}, steering at {site} moves it that way for {rightly.score:.1f}% of "
        f"edges{interval}, and the other way for {steering.wrongly:.1f}%. The mean move is {steering.shift:z.2f}."
    )


def _about(look: Look, games: int) -> dict[str, Any]:
    network = look.network
    return {
        "concept": look.concept.name,
        "network": network.full_label,
        "task": str(look.task),
        "corpus": network.corpus.name,
        "runs": len(network.runs),
        "games": games,
    }


def _bounds(interval: tuple[float, float] | None, prefix: str = "") -> dict[str, float | None]:
    low, high = interval or (None, None)
    return {f"{prefix}low": low, f"{prefix}high": high}


def _test(name: str, tested: Contrast | None) -> dict[str, Any]:
    if tested is None:
        return {name: None, **_bounds(None, f"{name}_"), "p": None, "verdict": None}
    bounds = _bounds(tested.interval, f"{name}_")
    return {name: tested.difference, **bounds, "p": tested.p, "verdict": tested.verdict.value}


def probe_rows(look: Look) -> list[dict[str, Any]]:
    """What `cpa probe --json` prints."""
    presence = look.presence
    rows = []
    for site in look.sites:
        for source in INPUTS:
            evaluation = presence.at_end[site, source]
            row = {"site": site, "input": source, "auc": evaluation.score, **_bounds(over_games(evaluation).interval)}
            row |= _test("lead", presence.leads.get(source, {}).get(site))
            row["emerged"] = site in presence.emerged
            row |= {f"auc_at_{moment}": presence.aucs[site, source, moment] for moment in MOMENTS[:-1]}
            rows.append(row | _about(look, len(evaluation.games)) | {"caution": sentences(*cautions(look))})
    return rows


def _steering_row(look: Look, site: str) -> dict[str, float | None]:
    steering = look.use.steering.get(site)
    if steering is None:
        return dict.fromkeys(f"steered_{name}" for name in ("rightly", "low", "high", "wrongly", "shift"))
    return {
        "steered_rightly": steering.rightly.score,
        **_bounds(steering.rightly.interval, "steered_"),
        "steered_wrongly": steering.wrongly,
        "steered_shift": steering.shift,
    }


def _residual_row(look: Look, site: str) -> dict[str, Any]:
    erased, control = (look.use.changes[site, RESIDUAL, edit] for edit in (ERASED, CONTROL))
    row: dict[str, Any] = {"residual": erased.difference, **_bounds(erased.interval, "residual_")}
    verdict = look.use.beyond_control[RESIDUAL][site].verdict
    return row | {"residual_control": control.difference, "residual_verdict": verdict.value}


def erase_rows(look: Look) -> list[dict[str, Any]]:
    """What `cpa erase --json` prints."""
    use = look.use
    rows = []
    for site in look.sites:
        erased, control = (use.changes[site, WHOLE, edit] for edit in (ERASED, CONTROL))
        row: dict[str, Any] = {"site": site, "difference": erased.difference, **_bounds(erased.interval)}
        row |= {"control": control.difference, **_bounds(control.interval, "control_")}
        row |= _test("beyond_control", use.beyond_control[WHOLE][site]) | _residual_row(look, site)
        row |= {"used": site in use.used, "f1": use.intact.score, **_steering_row(look, site)}
        caution = sentences(erasure_caution(look, site), *cautions(look))
        rows.append(row | _about(look, len(use.intact.games)) | {"caution": caution})
    return rows
