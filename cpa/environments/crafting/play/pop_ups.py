"""MindCraft's three questions in a game of turns. One player is asked about themselves, and the other to guess."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cpa.core.events import Form
from cpa.core.players import PLAYERS
from cpa.core.tasks import MINDCRAFT_TOM_TASKS, THRESHOLD, Edge, Task
from cpa.core.turns import Act, Answered, Asking
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.play.observation import CraftingObservation
from cpa.environments.crafting.questions import OPPOSITE, QuestionPair, Record, wording
from cpa.environments.crafting.vocabulary import NOT_SURE, YES_NO, spoken

_FIRST, _EVERY = 2, 4  # In turns. Both players have then had the same number.
_NO, _MAYBE, _YES = YES_NO


def is_due(turns: int) -> bool:
    return turns % _EVERY == _FIRST


def _products(plan: Plan) -> list[str]:
    return [material for material in plan.materials if material not in plan.mined]


@dataclass(frozen=True)
class Round:
    subjects: tuple[str, str]
    forms_of_first: tuple[Form, ...]  # Player 2 has the opposite ones.

    @staticmethod
    def drawn(plan: Plan, seed: int) -> "Round":
        """It does not depend on who lacks what, so a question gives nothing away."""
        draw = random.Random(seed)
        status, knowledge = draw.choices(_products(plan), k=2)
        return Round((status, knowledge), tuple(draw.choices(list(OPPOSITE), k=len(MINDCRAFT_TOM_TASKS))))

    def _forms(self, player: int) -> tuple[Form, ...]:
        return tuple(form if player == PLAYERS[0] else OPPOSITE[form] for form in self.forms_of_first)

    def questions(self, player: int, plan: Plan) -> list[Asking]:
        status, knowledge = map(spoken, self.subjects)
        intentions = (*_products(plan), NOT_SURE)
        return [
            Asking(f"{wording(task, form, (status, knowledge))}?", intentions if task is Task.INTENTION else YES_NO)
            for task, form in zip(MINDCRAFT_TOM_TASKS, self._forms(player), strict=True)
        ]

    def pair(self, turns: int, answered: Sequence[Answered]) -> QuestionPair | None:
        """None unless both players answered."""
        records = {
            given.player: Record(given.second, self._forms(given.player), given.answers)
            for given in answered
            if given.turns == turns
        }
        return QuestionPair(self.subjects, (records[1], records[2])) if len(records) == len(PLAYERS) else None

    def agents_answers(self, seen: CraftingObservation, partner_lacks: Mapping[Edge, float] | None) -> tuple[str, ...]:
        player = seen.view.player
        made, known = self.subjects
        status, knowledge, intention = (form == "self" for form in self._forms(player))
        makers = {turn.result: turn.player for turn in seen.turns if turn.act is Act.MAKE}
        has_made = made in makers and (makers[made] == player) == status
        to_make = [*seen.ready, *seen.can_make[::-1]] if intention else seen.partners_products[::-1]
        knows = _knows(seen, known) if knowledge else _partner_knows(seen, known, partner_lacks or {})
        return _YES if has_made else _NO, knows, next(iter(to_make), NOT_SURE)


def _was_told(seen: CraftingObservation, product: str, *, by_player: bool) -> bool:
    told = (said for said in seen.view.utterances if (said.speaker == seen.view.player) == by_player)
    return any(product in said.names and len(said.names) > 2 for said in told)


def _knows(seen: CraftingObservation, product: str) -> str:
    return _YES if product in seen.known_plan.recipes or _was_told(seen, product, by_player=False) else _NO


def _partner_knows(seen: CraftingObservation, product: str, partner_lacks: Mapping[Edge, float]) -> str:
    if product in seen.made or _was_told(seen, product, by_player=True):
        return _YES
    chances = [chance for (_, target), chance in partner_lacks.items() if target == product]
    if not chances:
        return _MAYBE
    return _YES if max(chances) < THRESHOLD else _NO
