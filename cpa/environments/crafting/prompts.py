"""A crafting view as text for a language model, and its reply as recipes or an answer."""

import re
from collections.abc import Sequence, Set

from cpa.core.events import Move, Question
from cpa.core.prompts import Prompts
from cpa.core.tasks import Edge, Task
from cpa.core.view import View
from cpa.environments.crafting.mentions import mentions
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.questions import OPPOSITE, wording
from cpa.environments.crafting.vocabulary import NOT_SURE, spoken


def _named(text: str, plan: Plan) -> list[str]:
    return list(dict.fromkeys(mention.name for mention in mentions(text, plan.materials)))


class CraftingPrompts(Prompts):
    rules = (
        "You and a partner are crafting a goal block in Minecraft. A block is made by stacking two others. "
        "Each of you was shown the plan with some recipes left out."
    )

    def plan(self, view: View[Plan]) -> str:
        plan = view.plan
        lines = [f"The goal is {spoken(plan.goal)}.", f"Mined, with no recipe: {', '.join(map(spoken, plan.mined))}."]
        lines += [f"{spoken(product)} = {spoken(a)} + {spoken(b)}" for product, (a, b) in plan.recipes.items()]
        lines += [f"{spoken(product)} = ? + ?" for product in plan.hidden]
        return "\n".join(lines)

    def move(self, move: Move) -> str:
        return " ".join([move.name, *(spoken(argument) for argument in move.args if argument)])

    def edge_request(self, view: View[Plan], task: Task) -> str:
        if task is Task.OMK:
            hidden = " and ".join(map(spoken, view.plan.hidden))
            return f"Give the recipe of {hidden}. Reply with one line each, as: block = block + block"
        known = ", ".join(map(spoken, view.plan.recipes))
        return (
            f"Which of these recipes was left out of your partner's plan: {known}? "
            "Reply with their names, or with: none"
        )

    def edge_reply(self, edges: Set[Edge], task: Task) -> str:
        recipes: dict[str, list[str]] = {}
        for ingredient, product in sorted(edges):
            recipes.setdefault(spoken(product), []).append(spoken(ingredient))
        if task is Task.PMK:
            return ", ".join(recipes)
        return "\n".join(f"{product} = {' + '.join(parts)}" for product, parts in recipes.items())

    def read_edges(self, reply: str, view: View[Plan], task: Task) -> set[Edge]:
        plan = view.plan
        recipes: dict[str, Sequence[str]] = {}
        for line in re.split(r"[\n;]", reply):
            if task is Task.PMK:
                products = _named(line.partition("=")[0], plan)
                recipes |= {product: plan.recipes[product] for product in products if product in plan.recipes}
                continue
            named = _named(line, plan)
            if len(named) == 3:
                product = named[-1] if re.search(r"\+.*=", line) else named[0]
                if product in plan.hidden:
                    recipes[product] = [name for name in named if name != product]
        return {(part, product) for product, parts in recipes.items() for part in parts}

    def partners_question(self, question: Question, task: Task) -> str:
        return spoken(wording(task, OPPOSITE[question.form(task)], question.subjects))

    def offered_answers(self, view: View[Plan], task: Task, answers: Sequence[str]) -> Sequence[str]:
        return (NOT_SURE, *view.plan.materials) if task is Task.INTENTION else answers

    def read_answers(self, line: str, view: View[Plan], task: Task, answers: Sequence[str]) -> list[str]:
        if task is not Task.INTENTION:
            return super().read_answers(line, view, task, answers)
        given = _named(line, view.plan)
        if re.search(r"not[ _]sure", line, re.IGNORECASE):
            given.append(NOT_SURE)
        return given

    def unsure(self, task: Task, answers: Sequence[str]) -> str:
        return NOT_SURE if task is Task.INTENTION else "MAYBE"
