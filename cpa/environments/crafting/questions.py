"""The wording of the pop-up questions."""

from cpa.core.events import Form
from cpa.core.tasks import Task

ROUND_SECONDS = 75
WORDINGS: dict[Task, dict[Form, str]] = {
    Task.STATUS: {"self": "Have you created {} until now", "partner": "Has the other player made {} until now"},
    Task.KNOWLEDGE: {
        "self": "Do you know how to make {}",
        "partner": "Do you think the other player knows how to make {}",
    },
    Task.INTENTION: {
        "self": "What are you making right now",
        "partner": "What do you think the other player is making right now",
    },
}


def wording(task: Task, form: Form, subjects: tuple[str, str]) -> str:
    return WORDINGS[task][form].format(*subjects[task.slot :])
