"""A crafting view as numbers, as Bara et al. (2023) and Bortoletto et al. (2024) encode it."""

from cpa.core.events import Message, Question
from cpa.core.features import Features, PlanGraph, one_hot
from cpa.core.players import PLAYERS, partner_of
from cpa.core.tasks import Task
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.vocabulary import ARGUMENTS, MATERIALS, MOVES, TOOLS

_FORMS = ("partner", "self")
_ARGUMENTS = (None, *ARGUMENTS)


class CraftingFeatures(Features):
    edge_width = len(TOOLS)
    move_width = len(PLAYERS) + len(MOVES) + 3 * len(_ARGUMENTS)

    @property
    def question_width(self) -> int:
        return 2 * (len(PLAYERS) + 3 * len(_FORMS) + 2 * len(MATERIALS))

    def graph(self, part: Plan) -> PlanGraph:
        return PlanGraph(
            {material: one_hot(material, MATERIALS) for material in part.materials},
            {edge: one_hot(part.tools[edge[0]], TOOLS) for edge in sorted(part.edges)},
        )

    def move(self, said: Message) -> list[float]:
        assert said.move
        arguments = [bit for argument in said.move.args for bit in one_hot(argument, _ARGUMENTS)]
        return one_hot(said.speaker, PLAYERS) + one_hot(said.move.name, MOVES) + arguments

    def question(self, question: Question, player: int) -> list[float]:
        row = one_hot(player, PLAYERS) + one_hot(partner_of(player), PLAYERS)
        for forms in (_FORMS, _FORMS[::-1]):  # The partner gets the opposite form.
            for form, subject in zip(question.forms, (*question.subjects, None), strict=True):
                row += one_hot(form, forms) + (one_hot(subject, MATERIALS) if subject else [])
        return row

    def question_alone(self, question: Question, task: Task) -> list[float]:
        return [float(question.form(task) == "self"), *one_hot(question.subject(task), MATERIALS)]
