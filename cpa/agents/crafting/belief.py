"""An agent that keeps the listener's belief, and does what it expects to save the most turns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf

import numpy as np

from cpa.agents.crafting.experiments import next_experiment
from cpa.agents.weighing import Believer, Choice, is_unclear, last_heard, with_apology
from cpa.core.events import Message
from cpa.core.turns import Act
from cpa.environments.crafting.play import wording
from cpa.environments.crafting.play.observation import CraftingObservation
from cpa.environments.crafting.vocabulary import spoken
from cpa.predictors.interface import options
from cpa.predictors.listener.crafting import partner, plan_prior
from cpa.predictors.listener.crafting.chat.claims import NOT_KNOWING, Kind, Reading, standing
from cpa.predictors.listener.crafting.hearing import Hearing
from cpa.predictors.listener.crafting.own_plan import own_plans
from cpa.predictors.listener.logit import Logit

# Savings are in turns of one player. Making something saves 1.
LEAST_SAVING = 0.2  # For less, it passes.
GUESSING = 1.5  # The mistakes that a lacked recipe costs the partner: about those of `silent` on simulated plans.
LATER = 0.5  # The weight of a saving that can wait, since the ingredients are not at hand yet.
ANSWERING = 0.3  # Of answering a question, even if nothing depends on it.
UNANSWERED = 0.2  # After each question that got no answer, the chance that another will.

_JUST_BELOW_MAKING = 0.9
_PATIENCE = 3  # Turns in which nothing is made or said.

_OFFER = re.compile(
    r"\b(?:you|u|ya)\b.*\b(?:need|missing|lack|want)|\bhelp\b|should (?:i|we) do|what next", re.IGNORECASE
)
_NEEDS_NOTHING = "All good on my side, thanks."

_HEARING = Hearing(models_partner=True, knows_speakers=True)
_DEAF_TO_THE_PARTNER = Hearing(models_partner=False, knows_speakers=True)
# With the weights that the listener starts from, so that no game has been seen.
_PLAN_MODEL = Logit(_HEARING.recipe_signs | plan_prior.WEIGHTS)
_PARTNER_MODEL = Logit(partner.features(_HEARING))

Guesses = list[tuple[frozenset[str], float]]  # Recipes with their chances, the likeliest first.


def _guesses(observation: CraftingObservation, readings: Sequence[Reading]) -> dict[str, Guesses]:
    """For each product that the player lacks and must make. A recipe that was tried in vain is left out."""
    plan = observation.known_plan
    lacked = observation.lacked
    if not lacked:
        return {}
    own = own_plans(replace(observation.view, plan=plan), _HEARING, readings)
    takes = own.completions.takes
    scores = own.features @ _PLAN_MODEL.weights
    is_possible = np.ones(len(scores), bool)
    for mix in observation.mistakes_of(observation.view.player):
        tried = [material in mix for material in plan.materials]
        for product in lacked:
            is_possible &= (takes[:, plan.hidden.index(product)] != tried).any(1)
    if not is_possible.any():
        return {product: [] for product in lacked}

    chances = np.exp(scores[is_possible] - scores[is_possible].max())
    guesses = {}
    for product in lacked:
        recipes, recipe_of = np.unique(takes[is_possible, plan.hidden.index(product)], axis=0, return_inverse=True)
        marginals = np.bincount(recipe_of, chances) / chances.sum()
        guesses[product] = [
            (frozenset(plan.materials[place] for place in np.flatnonzero(recipes[row])), float(marginals[row]))
            for row in np.argsort(-marginals, kind="stable")
            if recipes[row].any()
        ]
    return guesses


def _offers_help(said: Message | None) -> bool:
    """As "which recipes are you missing?" does."""
    return said is not None and not said.names and bool(_OFFER.search(said.text))


def _times_said(observation: CraftingObservation, text: str) -> int:
    return sum(turn.text.endswith(text) for turn in observation.own_turns)


def _open_questions(observation: CraftingObservation, readings: Sequence[Reading]) -> list[str]:
    """The products that the partner has asked about, since the player last spoke of them."""
    player, chat = observation.view.player, observation.view.utterances
    asking = (*NOT_KNOWING, Kind.ASKS_IF_KNOWN, Kind.CHECKS)
    return [
        claim.product
        for claim in standing(readings)
        if claim.speaker != player and claim.kind in asking and claim.product and not claim.is_vague
        if not any(said.speaker == player and said.names[:1] == (claim.product,) for said in chat[claim.place :])
    ]


class Belief(Believer):
    environments = ("crafting",)

    def act(self, observation: CraftingObservation) -> str:
        view = observation.view
        readings = _HEARING.read(view, None)
        lacks = self.partner_lacks(observation, readings)
        self.belief = {edge: lacks[edge[1]] for edge in view.plan.edges}
        guesses = _guesses(observation, readings)
        choices = [
            *self._makes(observation, guesses),
            *self._tells(observation, lacks, _open_questions(observation, readings)),
            *self._asks(observation, guesses, readings),
            *self._needs(observation, guesses),
            Choice(LEAST_SAVING, "pass", "Nothing that it can do now is worth a turn."),
        ]
        best = max(choices, key=lambda choice: choice.saving)
        self.reason = best.reason
        if best.action == "pass" and (mix := self._last_resort(observation)):
            self.reason = "Nothing has been made for a while, so it tries a mix that it thinks unlikely."
            return wording.making(mix)
        heard = last_heard(observation)
        is_left_unanswered = heard is not None and "?" in heard.text and best.action == "pass"
        is_unsure = heard is not None and readings[-1].is_unsure
        if (
            is_left_unanswered
            or is_unsure
            or (is_unclear(heard, readings and readings[-1].claims) and not _offers_help(heard))
        ):
            self.understood = False
            return with_apology(best.action)
        return best.action

    def partner_lacks(self, observation: CraftingObservation, readings: Sequence[Reading]) -> dict[str, float]:
        """For each recipe that the player was shown, the chance that the partner was not."""
        hearing = _HEARING if self.options.partner else _DEAF_TO_THE_PARTNER
        lacks = partner.lacks(observation.view, hearing, readings, {})
        marginals = _PARTNER_MODEL.probabilities(lacks.features) @ lacks.members
        return dict(zip(observation.view.plan.recipes, marginals.clip(0, 1).tolist(), strict=True))

    def _makes(self, observation: CraftingObservation, guesses: dict[str, Guesses]) -> Iterator[Choice]:
        """Each try in the order of likelihood takes one off the expected number, if the right one is among them."""
        recipes = observation.view.plan.recipes
        for product in observation.ready:
            yield Choice(1, wording.making(recipes[product]), f"It knows the recipe of {spoken(product)}.")
        for product, listed in guesses.items():
            ready = [(parts, chance) for parts, chance in listed if parts <= observation.made]
            if ready:
                parts, chance = ready[0]
                reason = f"This is the recipe of {spoken(product)} with a chance of {chance:.0%}."
                yield Choice(min(sum(chance for _, chance in ready), 1), wording.making(parts), reason)

    def _tells(self, observation: CraftingObservation, lacks: dict[str, float], asked: list[str]) -> Iterator[Choice]:
        plan = observation.view.plan
        for product, parts in plan.recipes.items():
            statement = wording.statement(product, parts)
            if product in observation.partners_products and (
                product in asked or not _times_said(observation, statement)
            ):
                urgency = 1 if observation.made.issuperset(parts) else LATER
                reason = f"The partner must make {spoken(product)}, and lacks it with a chance of {lacks[product]:.0%}."
                yield Choice(lacks[product] * GUESSING * urgency, f"say {statement}", reason)
            if product in asked:
                yield Choice(ANSWERING, f"say {statement}", "It was asked.")
        for product in (product for product in asked if product in observation.known_plan.hidden):
            yield Choice(ANSWERING, f"say {wording.admission(product)}", "It was asked, and lacks the recipe.")

    def _asks(
        self, observation: CraftingObservation, guesses: dict[str, Guesses], readings: Sequence[Reading]
    ) -> Iterator[Choice]:
        partners_gaps = [
            claim.product
            for claim in standing(readings)
            if claim.speaker != observation.view.player and claim.kind is Kind.LACKS and not claim.is_vague
        ]
        for product, listed in guesses.items():
            question = wording.question(product)
            if product in partners_gaps or (observation.own_turns and observation.own_turns[-1].text == question):
                continue
            mistakes = sum(rank * chance for rank, (_, chance) in enumerate(listed)) if listed else GUESSING
            is_ready = sum(chance for parts, chance in listed if parts <= observation.made) > 0.5
            answer_chance = UNANSWERED ** _times_said(observation, question)
            reason = f"Guessing the recipe of {spoken(product)} would cost about {mistakes:.1f} mistakes."
            saving = mistakes * answer_chance
            if observation.ready or not is_ready:  # It can wait, and what is made meanwhile may give the recipe away.
                saving = min(saving * LATER, _JUST_BELOW_MAKING)
            yield Choice(saving, f"say {question}", reason)

    def _needs(self, observation: CraftingObservation, guesses: dict[str, Guesses]) -> Iterator[Choice]:
        if _offers_help(last_heard(observation)):
            # It comes before all else, or the partner's next words would be taken for another topic.
            reply, saving = (wording.question(next(iter(guesses))), inf) if guesses else (_NEEDS_NOTHING, ANSWERING)
            yield Choice(saving, f"say {reply}", "It was asked what it needs.")

    def _last_resort(self, observation: CraftingObservation) -> tuple[str, ...] | None:
        """A wrong word may have left it waiting for an ingredient that never comes."""
        since = observation.turns[-_PATIENCE:]
        is_stuck = len(since) == _PATIENCE and not any(turn.act in (Act.MAKE, Act.SAY) for turn in since)
        return next_experiment(observation) if is_stuck else None


class Oracle(Belief):
    Options = options.Options  # type: ignore[assignment]
    is_oracle = True

    def partner_lacks(self, observation: CraftingObservation, readings: Sequence[Reading]) -> dict[str, float]:
        lacked = {product for _, product in observation.partner_lacks or ()}
        return {product: float(product in lacked) for product in observation.view.plan.recipes}
