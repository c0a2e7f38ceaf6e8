"""Fills the prompt's template from the environment's wording."""

import re

from cpa.core.environment import Environment
from cpa.core.events import Message, Question
from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.environments.extensions.prompts import Prompts

Chat = list[dict[str, str]]

USUAL_MODEL = "Qwen/Qwen3-4B-Instruct-2507"
PLACEHOLDERS = ("{plan}", "{chat}", "{question}")  # Those that show the view.
TEMPLATE = """{rules}

Your plan:
{plan}

The chat so far:
{chat}

{question}"""


def _line(message: Message, player: int, environment: Environment) -> str:
    speaker = "You" if message.speaker == player else "Partner"
    line = f"{speaker}: {message.text}"
    if message.move:
        line += f" [{Prompts.of(environment).move(message.move)}]"
    return line


def offered_answers(view: View, task: Task, environment: Environment) -> dict[str, str]:
    """A ToM task's answers, by the words in which they are offered."""
    offered = Prompts.of(environment).offered_answers(view, task, environment.answers[task])
    return {environment.spoken(answer): answer for answer in offered}


def tom_request(view: View, task: Task, asked: Question, environment: Environment) -> str:
    return (
        f'Your partner is now asked: "{Prompts.of(environment).partners_question(asked, task)}?" '
        f"What do they answer? Reply with one of: {', '.join(offered_answers(view, task, environment))}."
    )


def filled(template: str, environment: Environment, view: View, request: str) -> str:
    parts = {
        "{rules}": Prompts.of(environment).rules,
        "{plan}": Prompts.of(environment).plan(view),
        "{chat}": "\n".join(_line(message, view.player, environment) for message in view.utterances) or "(nothing)",
        "{question}": request,
    }
    # In one pass, so that a player who types "{plan}" is quoted as they wrote.
    any_placeholder = "|".join(map(re.escape, parts))
    return re.sub(any_placeholder, lambda match: parts[match[0]], template)
