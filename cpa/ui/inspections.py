"""For a page that needs a look inside a network: the finished one, or a button that starts it."""

from collections.abc import Sequence

from cpa.analysis.asking.ability import why_not_askable
from cpa.analysis.experiments.looking_inside import Look, finished_look, inspections
from cpa.analysis.scores.conditions import Condition
from cpa.inside.concepts import Concept
from cpa.runs.jobs import Inspection, Method
from cpa.runs.requests import requested
from cpa.ui.faults import fault
from cpa.ui.missing_runs import offer_feeders, offer_jobs
from cpa.ui.session import current
from cpa.ui.text import notice


def _offer(what: str, network: Condition, asked: Sequence[Inspection]) -> None:
    if reason := why_not_askable(*network.runs):
        fault(reason, "info")
        offer_feeders(run.run for run in network.runs)
    elif network.spec.predictor.costly:
        command = f"cpa {asked[0].method} {asked[0].run} --concept {asked[0].concept}"
        notice(f"Not yet run: {what}. That asks the language model many times, so start it in a terminal: {command}")
    else:
        jobs = current().remembered(requested, tuple(asked), reuse=True)
        offer_jobs(what, jobs, "inspections", "Look inside")


def looks_or_offer(what: str, network: Condition, concept: Concept, *methods: Method) -> list[Look | None]:
    """One for each method. A look at some sites is shown, and the one at all is still offered."""
    looks = [finished_look(network, method, concept, current().jobs) for method in methods]
    lacking = [method for method, look in zip(methods, looks, strict=True) if look is None or look.asked.sites]
    if lacking:
        _offer(what, network, [job for method in lacking for job in inspections(network, method, concept)])
    return looks
