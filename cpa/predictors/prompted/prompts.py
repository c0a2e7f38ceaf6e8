"""Fills the prompt's template from the environment's wording, and reads the reply."""

import re

from cpa.core.environment import Environment
from cpa.core.events import Message, Question
from cpa.core.tasks import Edge, Task
from cpa.core.view import View
from cpa.predictors.interface.examples import Example

PLACEHOLDERS = ("{plan}", "{chat}", "{question}")  # Those that show the view.
TEMPLATE = """{rules}

Your plan:
{plan}

The chat so far:
{chat}

{question}"""
_NOTHING = re.compile(r"\b(none|nothing)\b", re.IGNORECASE)


def _line(message: Message, player: int, environment: Environment) -> str:
    speaker = "You" if message.speaker == player else "Partner"
    line = f"{speaker}: {message.text}"
    if message.move:
        line += f" [{environment.prompts.move(message.move)}]"
    return line


def _request(view: View, task: Task, asked: Question | None, environment: Environment) -> str:
    prompts = environment.prompts
    if not asked:
        return prompts.edge_request(view, task)
    offered = prompts.offered_answers(view, task, environment.answers[task])
    return (
        f'Your partner is now asked: "{prompts.partners_question(asked, task)}?" '
        f"What do they answer? Reply with one of: {', '.join(map(environment.spoken, offered))}."
    )


def prompt(template: str, environment: Environment, view: View, task: Task, asked: Question | None = None) -> str:
    parts = {
        "{rules}": environment.prompts.rules,
        "{plan}": environment.prompts.plan(view),
        "{chat}": "\n".join(_line(message, view.player, environment) for message in view.utterances) or "(nothing)",
        "{question}": _request(view, task, asked, environment),
    }
    # In one pass, so that a player who types "{plan}" is quoted as they wrote.
    any_placeholder = "|".join(map(re.escape, parts))
    return re.sub(any_placeholder, lambda match: parts[match[0]], template)


def right_replies(example: Example, task: Task, environment: Environment) -> list[str]:
    if task.is_tom:
        return list(map(environment.spoken, example.truth.answers))
    return [environment.prompts.edge_reply(example.truth.missing, task) or "none"]


def _final(reply: str) -> str:
    """Without the reasoning that some models print first."""
    return reply.rpartition("</think>")[2]


def read_edges(reply: str, view: View, task: Task, environment: Environment) -> set[Edge] | None:
    """None if the reply is neither edges nor "none"."""
    text = _final(reply)
    edges = environment.prompts.read_edges(text, view, task)
    return edges if edges or _NOTHING.search(text) else None


def read_answer(reply: str, view: View, task: Task, environment: Environment) -> str | None:
    """None unless the reply's first line gives exactly one answer."""
    line = _final(reply).strip().partition("\n")[0]
    answers = environment.prompts.read_answers(line, view, task, environment.answers[task])
    return answers[0] if len(answers) == 1 else None
