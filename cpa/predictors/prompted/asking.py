"""What the two ways of asking a language model share."""

from abc import ABC, abstractmethod
from typing import Any

from cpa.core.environment import Environment
from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.predictors.interface.examples import Example
from cpa.predictors.interface.predictor import Prediction
from cpa.predictors.prompted import prompts
from cpa.predictors.prompted.prompts import Chat
from cpa.predictors.prompted.replies import replies_to_use


class Asking(ABC):
    def __init__(self, options: Any, task: Task, environment: Environment, summary: dict[str, Any]) -> None:
        self.options = options
        self.task = task
        self.environment = environment
        self.summary = summary
        self.device = "cpu"
        self.solved: Chat = []
        self.replies = replies_to_use()

    def prompt(self, view: View, request: str) -> str:
        return prompts.filled(self.options.prompt, self.environment, view, request)

    def tom_prompts(self, view: View, ending: str = "") -> list[str]:
        """Each shows the view as it stood when its question was asked."""
        return [
            self.prompt(
                view.until(asked.second), prompts.tom_request(view, self.task, asked, self.environment) + ending
            )
            for asked in view.questions
        ]

    def chat(self, prompt: str) -> Chat:
        return [*self.solved, {"role": "user", "content": prompt}]

    def count(self, replies: int, unreadable: int) -> None:
        self.summary["replies"] = self.summary.get("replies", 0) + replies
        self.summary["unreadable_replies"] = self.summary.get("unreadable_replies", 0) + unreadable

    @abstractmethod
    def solved_turns(self, example: Example) -> list[tuple[str, str]]:
        """Its prompts, each with the right reply."""

    @abstractmethod
    def unasked(self, view: View) -> list[Chat]:
        """The chats for which nothing is kept."""

    @abstractmethod
    def predict(self, view: View) -> Prediction: ...

    @abstractmethod
    def transcript(self, view: View) -> list[dict[str, Any]]:
        """Each `prompt` with its `reply`, and whether that was `readable`."""
