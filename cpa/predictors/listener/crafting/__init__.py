"""The listener in crafting: a belief over the hidden recipes, and over the recipes that the partner lacks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cpa.core.events import Message
from cpa.core.players import partner_of
from cpa.core.tasks import Task
from cpa.core.view import View, candidates
from cpa.environments.crafting.conversation import Turn, read_turns
from cpa.environments.crafting.questions import ANSWERS
from cpa.predictors.interface.declaration import Footprint
from cpa.predictors.interface.explanation import Explanation
from cpa.predictors.interface.predictor import Example, Inputs, Prediction
from cpa.predictors.interface.stopping import check_stop
from cpa.predictors.listener import TEMPER, Listener
from cpa.predictors.listener.crafting import answers, own_plan, partner
from cpa.predictors.listener.crafting.belief import Belief
from cpa.predictors.listener.logit import Case, Logit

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


class CraftingListener(Listener):
    """Ours: a belief over the plan and the partner's mind, updated by each message."""

    environments = ("crafting",)
    _traits = Listener._traits | {"text_encoder": "optional", "footprint": Footprint((1.0, 3.0))}

    def build(self) -> None:
        self.own, self.theirs = Logit(own_plan.FEATURES, firm=own_plan.PRIOR), Logit(partner.FEATURES)
        self.models = {"own": self.own, "partner": self.theirs}
        if self.task.is_tom:
            self.progress, self.answer = Logit(answers.PROGRESS), Logit(answers.answer_features(self.task))
            self.models |= {"progress": self.progress, "answer": self.answer}

    def _sounds_like_asking(self, said: Message) -> bool:
        from cpa.predictors.neural.text import text_encoder

        _, start, end = said.mentions[0]
        vectors = text_encoder(str(self.spec.text_encoder))(
            [f"{said.text[:start]}this{said.text[end:]}", *_PROTOTYPES]
        ).numpy()
        return bool((vectors[1:] @ vectors[0] / np.linalg.norm(vectors[1:], axis=1)).argmax() < 2)

    def _turns(self, view: View) -> list[Turn]:
        return read_turns(view.utterances, self._sounds_like_asking if self.spec.text_encoder else None)

    def _belief(self, inputs: Inputs, turns: Sequence[Turn] | None = None) -> Belief:
        check_stop()
        view, modelled = inputs.view, self.options.partner
        turns = self._turns(view) if turns is None else turns
        completions = own_plan.completions(view.plan, turns, view.player if modelled else None)
        return Belief(
            view.plan, completions, partner.lacks(view, turns, inputs.labels, modelled=modelled), self.own, self.theirs
        )

    def _moments(self, view: View) -> list[answers.Moment]:
        turns, moments = self._turns(view), list[answers.Moment]()
        for question in view.questions:
            so_far = [turn for turn in turns if view.step(turn.second) <= view.step(question.second)]
            same = moments and not any(turn.named or turn.retracts for turn in so_far[len(moments[-1].turns) :])
            moments.append(
                answers.Moment(
                    view, question, so_far, moments[-1].belief if same else self._belief(Inputs(view), so_far)
                )
            )
        return moments

    def fit(self, training: Sequence[Example], validation: Sequence[Example]) -> None:
        own, theirs, shrinkage = [], [], self.options.shrinkage
        for example in training:
            belief, truth = self._belief(example.inputs), example.truth
            edges, members, _ = belief.alternatives(Task.OMK)
            errors = abs(members - [edge in truth.plan for edge in edges]).sum(1)
            own.append(Case(belief.completions.features, errors == errors.min()))  # The nearest, if none is right.
            lacked = [
                product in truth.game.hidden[partner_of(example.view.player) - 1] for product in belief.plan.recipes
            ]
            theirs.append(Case(belief.lacks.features, (belief.lacks.members == lacked).all(1)))
        self.own.fit(own, shrinkage)
        self.theirs.fit(theirs, shrinkage)
        if self.task.is_tom:
            asked = [pair for e in training for pair in zip(self._moments(e.view), e.truth.answers, strict=True)]
            if self.task is not Task.KNOWLEDGE:
                self.progress.fit([moment.progress_case(self.task, answer) for moment, answer in asked], 6 * shrinkage)
            offered = [(*moment.alternatives(self.task, self.progress), answer) for moment, answer in asked]
            self.answer.fit([Case(rows, np.array(names) == answer) for names, rows, answer in offered], 4 * shrinkage)
            counts = Counter(answer for _, answer in asked)
            self.shares = np.array([1.0 + counts[answer] for answer in ANSWERS[self.task]])
        self.summary["parameters"] = sum(len(model.names) for model in self.models.values())
        self.summary["weights"] = {part: model.rounded_weights() for part, model in self.models.items()}

    def predict_batch(self, batch: Sequence[Inputs]) -> list[Prediction]:
        if self.task.is_tom:
            return [[self._answer(moment) for moment in self._moments(item.view)] for item in batch]
        beliefs = [self._belief(item) for item in batch]
        self.summary["approximate_views"] = sum(not (own.completions.exact and own.lacks.exact) for own in beliefs)
        refused = (dict.fromkeys(candidates(item.view, self.task), (0.0, False)) for item in batch)
        return [edges | belief.edges(self.task) for edges, belief in zip(refused, beliefs, strict=True)]

    def _answer(self, moment: answers.Moment) -> dict[str, float]:
        names, rows = moment.alternatives(self.task, self.progress)
        chances = self.answer.probabilities(rows)
        shares = self.shares[[ANSWERS[self.task].index(name) for name in names]]
        best = int((chances / (1 if self.task is Task.INTENTION else shares**TEMPER)).argmax())
        return {names[best]: float(chances[best])}

    def state(self) -> Mapping[str, Any]:
        return {name: model.weights for name, model in self.models.items()} | (
            {"shares": self.shares} if self.task.is_tom else {}
        )

    def load_state(self, state: Mapping[str, Any]) -> None:
        for name, model in self.models.items():
            model.weights = state[name]
        self.shares = state.get("shares", np.ones(0))

    def _explain(self, inputs: Inputs) -> Explanation:
        return self._belief(inputs).explanation(self.task, inputs.view.player)
