"""A crafting view as text for a language model, and its reply as recipes or an answer."""

import re
from collections.abc import Sequence, Set
from itertools import permutations

from cpa.core.events import Move, Question
from cpa.core.tasks import Edge, Task
from cpa.core.view import View
from cpa.environments.crafting.plan import MOST_INGREDIENTS, Plan, recipe_text
from cpa.environments.crafting.questions import OPPOSITE, wording
from cpa.environments.crafting.vocabulary import NOT_SURE, spoken
from cpa.environments.extensions.prompts import Choice, Prompts


def _named(text: str, plan: Plan) -> list[str]:
    return list(dict.fromkeys(mention.name for mention in plan.lexicon.find(text, plan.materials)))


def _choice_of_pair(plan: Plan, product: str) -> Choice:
    """Each pair is offered in both orders, since a model may know it in either."""
    parts = [part for part, target in plan.unknown_edges() if target == product]
    answers = {
        f"{spoken(first)} + {spoken(second)}": frozenset({(first, product), (second, product)})
        for first, second in permutations(parts, 2)
    }
    return Choice(f"Which two blocks make {spoken(product)}? Reply as: block + block", answers)


class CraftingPrompts(Prompts):
    rules = (
        "You and a partner are crafting a goal block in Minecraft. A block is made by stacking two others. "
        "Each of you was shown the plan with some recipes left out."
    )

    def plan(self, view: View[Plan]) -> str:
        plan = view.plan
        at_hand = "Mined" if plan.lexicon.is_minecraft else "At hand"
        unknown = "? + ?" if plan.has_mindcraft_rules else "?"
        lines = [f"The goal is {spoken(plan.goal)}."]
        lines += [f"{at_hand}, with no recipe: {', '.join(map(spoken, plan.mined))}."]
        lines += [recipe_text(product, parts) for product, parts in plan.recipes.items()]
        lines += [f"{spoken(product)} = {unknown}" for product in plan.hidden]
        return "\n".join(lines)

    def move(self, move: Move) -> str:
        return " ".join([move.name, *(spoken(argument) for argument in move.args if argument)])

    def edge_question(self, view: View[Plan], task: Task) -> str:
        plan = view.plan
        if task is Task.PMK:
            return (
                f"Which of these recipes was left out of your partner's plan: {', '.join(map(spoken, plan.recipes))}?"
            )
        question = f"Give the recipe of {' and '.join(map(spoken, plan.hidden))}."
        if plan.has_mindcraft_rules:
            return question
        return f"{question} A recipe has 1 to {MOST_INGREDIENTS} ingredients."

    def edge_request(self, view: View[Plan], task: Task) -> str:
        question = self.edge_question(view, task)
        if task is Task.PMK:
            return f"{question} Reply with their names, or with: none"
        line = "block = block + block" if view.plan.has_mindcraft_rules else "product = ingredient + ingredient"
        return f"{question} Reply with one line each, as: {line}"

    def edge_choices(self, view: View[Plan], task: Task) -> list[Choice]:
        plan = view.plan
        if task is Task.PMK:
            question = "Was the recipe of {} left out of your partner's plan?"
            return [
                Choice.yes_or_no(question.format(spoken(product)), {(part, product) for part in parts})
                for product, parts in plan.recipes.items()
            ]
        if plan.has_mindcraft_rules:
            return [choice for product in plan.hidden if (choice := _choice_of_pair(plan, product)).answers]
        # Recipes of up to six ingredients are too many to list.
        return [
            Choice.yes_or_no(f"Is {spoken(part)} an ingredient of {spoken(product)}?", {(part, product)})
            for part, product in plan.unknown_edges()
        ]

    def names_targets_only(self, task: Task) -> bool:
        return task is Task.PMK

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
            if len(named) - 1 in plan.recipe_sizes:
                product = named[-1] if re.search(r"\+.*=", line) else named[0]
                if product in plan.hidden:
                    recipes[product] = [name for name in named if name != product]
        return {(part, product) for product, parts in recipes.items() for part in parts}

    def partners_question(self, question: Question, task: Task) -> str:
        status, knowledge = map(spoken, question.subjects)
        asked = wording(task, OPPOSITE[question.form(task)], (status, knowledge))
        return asked[0].lower() + asked[1:]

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


class OwnWordsPrompts(CraftingPrompts):
    rules = (
        "You and a partner are making something, step by step. Each step makes a product from its ingredients. "
        "Each of you was shown the plan with some recipes left out."
    )
