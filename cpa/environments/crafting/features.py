"""A crafting view as numbers, as Bara et al. (2023) and Bortoletto et al. (2024) encode it."""

from typing import Any

from cpa.core.events import Message, Question
from cpa.core.players import PLAYERS, partner_of
from cpa.core.tasks import Task
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.vocabulary import MINES, MOVES
from cpa.environments.extensions.features import Features, PlanGraph, one_hot

_FORMS = ("partner", "self")
_MOVE_ARGUMENTS = 3


class CraftingFeatures(Features):
    asks_at_the_end = False

    def __init__(self, environment: Any) -> None:
        super().__init__(environment)
        self.tools = environment.tools or ("",)  # A layer needs an input, even if it is always 0.
        self.arguments = (None, *self.names, *MINES, *environment.tools)
        self.edge_width = len(self.tools)
        self.move_width = len(PLAYERS) + len(MOVES) + _MOVE_ARGUMENTS * len(self.arguments)

    @property
    def question_width(self) -> int:
        return 2 * (len(PLAYERS) + 3 * len(_FORMS) + 2 * len(self.names))

    def graph(self, part: Plan) -> PlanGraph:
        return PlanGraph(
            {material: one_hot(material, self.names) for material in part.materials},
            {edge: one_hot(part.edge_tools[edge], self.tools) for edge in sorted(part.edges)},
        )

    def move(self, said: Message) -> list[float]:
        assert said.move
        first, second, *others = said.move.args
        # The arguments of a longer recipe share the last place.
        last = [float(argument in others) for argument in self.arguments]
        arguments = one_hot(first, self.arguments) + one_hot(second, self.arguments) + last
        return one_hot(said.speaker, PLAYERS) + one_hot(said.move.name, MOVES) + arguments

    def question(self, question: Question, player: int) -> list[float]:
        row = one_hot(player, PLAYERS) + one_hot(partner_of(player), PLAYERS)
        for forms in (_FORMS, _FORMS[::-1]):  # The partner gets the opposite form.
            for form, subject in zip(question.forms, (*question.subjects, None), strict=True):
                row += one_hot(form, forms) + (one_hot(subject, self.names) if subject else [])
        return row

    def question_alone(self, question: Question, task: Task) -> list[float]:
        return [float(question.form(task) == "self"), *one_hot(question.subject(task), self.names)]
