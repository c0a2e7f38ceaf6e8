"""The listener in crafting: a belief over the hidden recipes, and over the recipes that the partner lacks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cpa.core.events import Message
from cpa.core.players import partner_of
from cpa.core.stopping import check_stop
from cpa.core.tasks import Task
from cpa.core.view import View, candidates
from cpa.environments.crafting.plan import Plan
from cpa.predictors.interface.examples import Example, Inputs
from cpa.predictors.interface.explanation import Explanation
from cpa.predictors.interface.predictor import Prediction, Predictor
from cpa.predictors.listener.crafting import answers, partner, plan_prior
from cpa.predictors.listener.crafting.belief import Belief
from cpa.predictors.listener.crafting.chat.claims import Reading
from cpa.predictors.listener.crafting.chat.conversation import read_chat
from cpa.predictors.listener.crafting.hearing import Hearing
from cpa.predictors.listener.crafting.own_plan import own_plans
from cpa.predictors.listener.logit import Case, Logit
from cpa.predictors.listener.mind import NOT_FOLLOWED, TEMPER, Mind

# With a text encoder, a message that names one material asks for its recipe if it is nearest to one of the first two.
_PROTOTYPES = (
    "How do I make this?",
    "I don't know the recipe for this.",
    "I made this.",
    "Put this down here.",
    "We need this.",
    "Can you break this?",
    "This.",
)


def _begins(view: View, start: View) -> bool:
    """Whether the same player, with the same plan, has heard the chat of `start` and perhaps more."""
    is_same_side = view.player == start.player and view.plan == start.plan
    return is_same_side and view.utterances[: len(start.utterances)] == start.utterances


class CraftingMind(Mind):
    part_type = Plan

    def __init__(self, listener: Predictor) -> None:
        super().__init__(listener)
        self.hearing = Hearing(models_partner=self.options.partner, knows_speakers=self.options.speakers)
        self.plan_model = Logit(self.hearing.recipe_signs | plan_prior.WEIGHTS, firm=plan_prior.MINDCRAFT)
        self.partner_model = Logit(partner.features(self.hearing))
        self.models = {"own": self.plan_model, "partner": self.partner_model}  # By their names in stored weights.
        if self.task.is_tom:
            self.progress = Logit(answers.PROGRESS)
            self.answer = Logit(answers.answer_features(self.task))
            self.answers = listener.environment.answers[self.task]
            self.shares = np.ones(len(self.answers))  # Each answer's count in training, plus one.
            self.models |= {"progress": self.progress, "answer": self.answer}

    @staticmethod
    def readings(chat: Sequence[Message], part: Plan, player: int) -> list[list[str]]:
        return [
            [*(claim.in_words for claim in reading.claims), *[NOT_FOLLOWED] * reading.is_unsure]
            for reading in read_chat([replace(said, move=None) for said in chat], part, player)
        ]

    def _sounds_like_asking(self, said: Message) -> bool:
        from cpa.predictors.neural.text import text_encoder

        _, start, end = said.mentions[0]
        vectors = text_encoder(str(self.text_encoder))(
            [f"{said.text[:start]}this{said.text[end:]}", *_PROTOTYPES]
        ).numpy()
        return bool((vectors[1:] @ vectors[0] / np.linalg.norm(vectors[1:], axis=1)).argmax() < 2)

    def _turns(self, view: View) -> list[Reading]:
        return self.hearing.read(view, self._sounds_like_asking if self.text_encoder else None)

    def _turns_of_each(self, views: Sequence[View]) -> list[list[Reading]]:
        """A turn depends on earlier messages only. So in a replay, whose chats grow, only the last is read."""
        backwards: list[list[Reading]] = []
        for view, following in zip(reversed(views), [None, *reversed(views)], strict=False):
            check_stop()
            if following and _begins(following, view):
                backwards.append(backwards[-1][: len(view.utterances)])
            else:
                backwards.append(self._turns(view))
        return backwards[::-1]

    def _belief(self, inputs: Inputs, turns: Sequence[Reading] | None = None) -> Belief:
        check_stop()
        view = inputs.view
        turns = self._turns(view) if turns is None else turns
        own = own_plans(view, self.hearing, turns)
        lacks = partner.lacks(view, self.hearing, turns, inputs.labels)
        return Belief(view.plan, own, lacks, self.plan_model, self.partner_model)

    def _moments(self, view: View) -> list[answers.Moment]:
        """One for each question. A belief is used again until something is said that could change it."""
        turns = self._turns(view)
        moments: list[answers.Moment] = []
        for question in view.questions:
            so_far = [turn for turn in turns if view.step(turn.second) <= view.step(question.second)]
            if moments and not any(turn.may_change_belief for turn in so_far[len(moments[-1].turns) :]):
                belief = moments[-1].belief
            else:
                belief = self._belief(Inputs(view), so_far)
            moments.append(answers.Moment(view, question, so_far, belief))
        return moments

    def fit(self, training: Sequence[Example]) -> None:
        self._fit_belief(training)
        if self.task.is_tom:
            self._fit_answers(training)
        self.summary["parameters"] = sum(len(model.names) for model in self.models.values())
        self.summary["weights"] = {part: model.rounded_weights() for part, model in self.models.items()}

    def _fit_belief(self, training: Sequence[Example]) -> None:
        plan_cases = []
        partner_cases = []
        for example in training:
            belief = self._belief(example.inputs)
            edges, members, _ = belief.alternatives(Task.OMK)
            errors = abs(members - [edge in example.truth.plan for edge in edges]).sum(1)
            is_nearest = errors == errors.min()  # The true completion, or the nearest if none is right.
            plan_cases.append(Case(belief.own.features, is_nearest))
            hidden_from_partner = example.truth.game.hidden[partner_of(example.view.player) - 1]
            is_lacked = [product in hidden_from_partner for product in belief.plan.recipes]
            partner_cases.append(Case(belief.lacks.features, (belief.lacks.members == is_lacked).all(1)))
        self.plan_model.fit(plan_cases, self.options.shrinkage)
        self.partner_model.fit(partner_cases, self.options.shrinkage)

    def _fit_answers(self, training: Sequence[Example]) -> None:
        asked: list[tuple[answers.Moment, str]] = []
        for example in training:
            asked += zip(self._moments(example.view), example.truth.answers, strict=True)
        if self.task is not Task.KNOWLEDGE:
            progress_cases = [moment.progress_case(self.task, answer) for moment, answer in asked]
            self.progress.fit(progress_cases, 6 * self.options.shrinkage)
        answer_cases = []
        for moment, answer in asked:
            names, features = moment.alternatives(self.task, self.progress)
            answer_cases.append(Case(features, np.array(names) == answer))
        self.answer.fit(answer_cases, 4 * self.options.shrinkage)
        counts = Counter(answer for _, answer in asked)
        self.shares = np.array([1.0 + counts[answer] for answer in self.answers])

    def predict_batch(self, batch: Sequence[Inputs]) -> list[Prediction]:
        if self.task.is_tom:
            return [[self._answer(moment) for moment in self._moments(item.view)] for item in batch]
        beliefs = list(map(self._belief, batch, self._turns_of_each([item.view for item in batch])))
        approximate = sum(not belief.is_exact for belief in beliefs)
        self.summary["approximate_views"] = self.summary.get("approximate_views", 0) + approximate
        refused = (dict.fromkeys(candidates(item.view, self.task), (0.0, False)) for item in batch)
        return [edges | belief.edges(self.task) for edges, belief in zip(refused, beliefs, strict=True)]

    def _answer(self, moment: answers.Moment) -> dict[str, float]:
        names, rows = moment.alternatives(self.task, self.progress)
        chances = self.answer.probabilities(rows)
        commonness = 1 if self.task is Task.INTENTION else self.shares**TEMPER
        best = int((chances / commonness).argmax())
        return {names[best]: float(chances[best])}

    def state(self) -> Mapping[str, Any]:
        state = {name: model.weights for name, model in self.models.items()}
        if self.task.is_tom:
            state["shares"] = self.shares
        return state

    def load_state(self, state: Mapping[str, Any]) -> None:
        for name, model in self.models.items():
            model.weights = state[name]
        self.shares = state.get("shares", np.ones(0))

    def explain(self, inputs: Inputs) -> Explanation:
        return self._belief(inputs).explanation(self.task, inputs.view.player)
