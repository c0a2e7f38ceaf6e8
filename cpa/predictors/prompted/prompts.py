"""A view as text for a language model, and its reply as edges or an answer."""

import re

from cpa.core.events import Message, Question
from cpa.core.game import View
from cpa.core.tasks import Task
from cpa.environments.crafting.mentions import mentions
from cpa.environments.crafting.plan import Edge
from cpa.environments.crafting.questions import wording
from cpa.environments.crafting.vocabulary import NOT_SURE, YES_NO, spoken
from cpa.predictors.interface.predictor import Example

PLACEHOLDERS = ("{plan}", "{chat}", "{question}")
TEMPLATE = """You and a partner are crafting a goal block in Minecraft. A block is made by stacking two others. \
Each of you was shown the plan with some recipes left out.

Your plan:
{plan}

The chat so far:
{chat}

{question}"""
_NOTHING = re.compile(r"\b(none|nothing)\b", re.IGNORECASE)


def _plan(view: View) -> str:
    plan = view.plan
    lines = [f"The goal is {spoken(plan.goal)}.", f"Mined, with no recipe: {', '.join(map(spoken, plan.mined))}."]
    lines += [f"{spoken(made)} = {spoken(a)} + {spoken(b)}" for made, (a, b) in plan.recipes.items()]
    return "\n".join([*lines, *(f"{spoken(made)} = ? + ?" for made in plan.hidden)])


def _line(said: Message, player: int) -> str:
    label = f" [{' '.join([said.move.name, *map(spoken, filter(None, said.move.args))])}]" if said.move else ""
    return f"{'You' if said.speaker == player else 'Partner'}: {said.text}{label}"


def _question(view: View, task: Task, asked: Question | None) -> str:
    if asked:
        theirs = wording(task, "partner" if asked.forms[task.slot] == "self" else "self", asked.subjects)
        answers = ("not sure", *map(spoken, view.plan.materials)) if task is Task.INTENTION else map(spoken, YES_NO)
        request = f"What do they answer? Reply with one of: {', '.join(answers)}."
        return f'Your partner is now asked: "{spoken(theirs)}?" {request}'
    if task is Task.OMK:
        hidden = " and ".join(map(spoken, view.plan.hidden))
        return f"Give the recipe of {hidden}. Reply with one line each, as: block = block + block"
    known = ", ".join(map(spoken, view.plan.recipes))
    return f"Which of these recipes was left out of your partner's plan: {known}? Reply with their names, or with: none"


def prompt(template: str, view: View, task: Task, asked: Question | None = None) -> str:
    chat = "\n".join(_line(said, view.player) for said in view.utterances) or "(nothing)"
    parts = dict(zip(PLACEHOLDERS, (_plan(view), chat, _question(view, task, asked)), strict=True))
    # In one pass, so that a player who types "{plan}" is quoted as they wrote.
    return re.sub("|".join(map(re.escape, parts)), lambda match: parts[match[0]], template)


def right_replies(example: Example, task: Task) -> list[str]:
    if task.is_tom:
        return list(map(spoken, example.truth.answers))
    edges = sorted(example.truth.missing)
    recipes = {spoken(made): [spoken(part) for part, product in edges if product == made] for _, made in edges}
    lines = [f"{made} = {' + '.join(parts)}" for made, parts in recipes.items()]
    return [("\n".join(lines) if task is Task.OMK else ", ".join(recipes)) or "none"]


def _named(text: str, view: View) -> list[str]:
    return list(dict.fromkeys(mention.material for mention in mentions(text, view.plan.materials)))


def _final(reply: str) -> str:
    """Without the reasoning that some models print first."""
    return reply.rpartition("</think>")[2]


def read_edges(reply: str, view: View, task: Task) -> set[Edge] | None:
    """None if the reply is neither edges nor "none"."""
    plan, recipes = view.plan, dict[str, list[str]]()
    for line in re.split(r"[\n;]", _final(reply)):
        if task is Task.PMK:
            recipes |= {
                made: list(plan.recipes[made]) for made in _named(line.partition("=")[0], view) if made in plan.recipes
            }
        elif len(named := _named(line, view)) == 3:
            made = named[-1] if re.search(r"\+.*=", line) else named[0]
            recipes |= {made: [name for name in named if name != made]} if made in plan.hidden else {}
    edges = {(part, made) for made, parts in recipes.items() for part in parts}
    return edges if edges or _NOTHING.search(_final(reply)) else None


def read_answer(reply: str, view: View, task: Task) -> str | None:
    """None unless the reply's first line gives exactly one answer."""
    line = _final(reply).strip().partition("\n")[0]
    if task is Task.INTENTION:
        found = _named(line, view) + [NOT_SURE] * bool(re.search(r"not[ _]sure", line, re.IGNORECASE))
    else:
        found = [answer for answer in YES_NO if re.search(rf"\b{answer}\b", line, re.IGNORECASE)]
    return found[0] if len(found) == 1 else None
