"""The listener in matching: a belief over the table, from which OMK, PMK, Knowledge and a whole plan follow."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cpa.core.events import Message
from cpa.core.players import partner_of
from cpa.core.stopping import check_stop
from cpa.core.tasks import Edge, Task
from cpa.core.view import View, candidates
from cpa.environments.matching.assignment import best_assignment
from cpa.environments.matching.table import Table
from cpa.environments.matching.vocabulary import ANSWERS, NO, YES
from cpa.predictors.interface.examples import Example, Inputs
from cpa.predictors.interface.explanation import BeliefRow, Explanation, strongest
from cpa.predictors.interface.predictor import Prediction, Predictor
from cpa.predictors.listener.matching.cells import FEATURES, CellBelief, Cells, cell_model
from cpa.predictors.listener.matching.claims import read_chat
from cpa.predictors.listener.matching.worlds import Worlds, best_set
from cpa.predictors.listener.mind import NOT_FOLLOWED, TEMPER, Mind

_HIGH_VALUE = 85  # The evidence for a cell that the player does not see is given for this value.
_EVIDENCE_NOTES = {
    Task.OMK: f"What each adds to the odds that the partner sees a high value, {_HIGH_VALUE}, in this cell.",
    Task.PMK: "What each adds to the odds that the partner does not see this cell.",
}


class MatchingMind(Mind):
    part_type = Table

    def __init__(self, listener: Predictor) -> None:
        super().__init__(listener)
        self.model = cell_model()
        self.answer_counts = np.ones(len(ANSWERS))

    @staticmethod
    def readings(chat: Sequence[Message], part: Table, player: int) -> list[list[str]]:
        return [
            [*dict.fromkeys(claim.in_words for claim in reading.claims), *[NOT_FOLLOWED] * reading.is_unsure]
            for reading in read_chat(chat)
        ]

    def _cells(self, inputs: Inputs) -> Cells:
        check_stop()
        view = inputs.view
        if not self.options.speakers:  # Every message is then read as one kind, whose weights are fitted anew.
            unsigned = (replace(said, speaker=partner_of(view.player)) for said in view.utterances)
            view = replace(view, utterances=tuple(unsigned))
        return Cells.of(view, inputs.labels.get(Task.KNOWLEDGE, ()), models_partner=self.options.partner)

    def _belief(self, inputs: Inputs) -> CellBelief:
        return CellBelief(self._cells(inputs), self.model)

    def fit(self, training: Sequence[Example]) -> None:
        cases = []
        for example in training:
            cases += self._cells(example.inputs).cases(example.truth.game, example.view.player)
        self.model.fit(cases, self.options.shrinkage)
        given = Counter(answer for example in training for answer in example.truth.answers)
        self.answer_counts = np.array([1.0 + given[answer] for answer in ANSWERS])
        self.summary["parameters"] = len(self.model.names)
        self.summary["weights"] = {"cell": self.model.rounded_weights()}

    def predict_batch(self, batch: Sequence[Inputs]) -> list[Prediction]:
        return [self._answers(item) if self.task.is_tom else self._edges(item) for item in batch]

    def _edges(self, inputs: Inputs) -> dict[Edge, tuple[float, bool]]:
        targets = Worlds.drawn(self._belief(inputs), inputs.view).targets(self.task)
        chances, accepted = targets.mean(0), set(best_set(targets))
        places = {cell: inputs.view.plan.grid.index(cell) for cell in candidates(inputs.view, self.task)}
        return {cell: (float(chances[place]), place in accepted) for cell, place in places.items()}

    def _answers(self, inputs: Inputs) -> list[dict[str, float]]:
        partner_sees = self._belief(inputs).partner_sees
        commonness = dict(zip(ANSWERS, self.answer_counts**TEMPER, strict=True))
        answers = []
        for question in inputs.view.questions:
            sees = float(partner_sees[inputs.view.plan.grid.index(question.subjects)])
            says_yes = sees / commonness[YES] > (1 - sees) / commonness[NO]
            answers.append({YES: sees} if says_yes else {NO: 1 - sees})
        return answers

    def choose_plan(self, inputs: Inputs) -> frozenset[Edge]:
        return _best_plan(self._belief(inputs), inputs.view)

    def state(self) -> Mapping[str, Any]:
        return {"cell": self.model.weights, "answer_counts": self.answer_counts}

    def load_state(self, state: Mapping[str, Any]) -> None:
        self.model.weights, self.answer_counts = state["cell"], state["answer_counts"]

    def explain(self, inputs: Inputs) -> Explanation:
        view, belief = inputs.view, self._belief(inputs)
        in_plan = Worlds.drawn(belief, view).in_plan.mean(0)
        place_of = view.plan.grid.index
        evidence = {}
        for cell in candidates(view, self.task):
            if self.task is Task.OMK:
                effects = belief.effects(place_of(cell), _HIGH_VALUE)
            else:
                effects = -belief.effects(place_of(cell), view.plan.cells[cell])
            evidence[cell] = strongest(FEATURES, effects)
        return Explanation(
            "The assignment that it would propose",
            [_row(cell, place_of(cell), belief, in_plan) for cell in sorted(_best_plan(belief, view), key=place_of)],
            evidence,
            f"{_EVIDENCE_NOTES[self.task]} Its rivals in the same row and column count too.",
        )


def _best_plan(belief: CellBelief, view: View) -> frozenset[Edge]:
    return best_assignment(dict(zip(view.plan.grid, belief.expected_values.tolist(), strict=True)), view)


def _row(cell: Edge, place: int, belief: CellBelief, in_plan: np.ndarray) -> BeliefRow:
    value = f"{belief.expected_values[place]:.0f}"
    cells = {
        "chance that it is in the plan": f"{in_plan[place]:.2f}",
        "cell": " → ".join(cell),
        "value": value if belief.cells.is_seen[place] else f"not seen, expected to be {value}",
        "chance that my partner sees it": f"{belief.partner_sees[place]:.2f}",
    }
    return BeliefRow(cells, lambda game: cell in game.plan_edges)
