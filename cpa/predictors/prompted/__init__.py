"""A language-model baseline: the view goes in as text, and the reply is read as edges or an answer."""

import random
from collections.abc import Sequence
from typing import Any

from pydantic import field_validator

from cpa.core.view import View, candidates
from cpa.predictors.interface import options
from cpa.predictors.interface.declaration import Traits
from cpa.predictors.interface.examples import Example, Inputs
from cpa.predictors.interface.options import option
from cpa.predictors.interface.predictor import Prediction, Predictor
from cpa.predictors.interface.stopping import check_stop
from cpa.predictors.prompted import prompts
from cpa.predictors.prompted.backends import Chat, LanguageModel

_CHARACTERS_A_TOKEN = 3.5


class Prompted(Predictor):
    """A language model that is given the view as text."""

    class Options(options.Options):
        name: str = option(
            "Qwen/Qwen3-4B-Instruct-2507", "A Hugging Face model or folder, or the server's model.", weights=True
        )
        endpoint: str | None = option(None, "An OpenAI-compatible server, such as http://127.0.0.1:8000/v1.", host=True)
        examples: int = option(0, "Solved training views to show first.", ge=0, le=100)
        max_tokens: int = option(64, "Of a reply.", ge=1)
        prompt: str = option(prompts.TEMPLATE, "{rules}, {plan}, {chat} and {question} are filled in.")

        @field_validator("prompt")
        @classmethod
        def _shows_the_view(cls, prompt: str) -> str:
            if not any(name in prompt for name in prompts.PLACEHOLDERS):
                raise ValueError(f"it must hold one of {', '.join(prompts.PLACEHOLDERS)}. A file is given as @file")
            return prompt

        @field_validator("endpoint")
        @classmethod
        def _holds_no_secret(cls, endpoint: str | None) -> str | None:
            if endpoint and (not endpoint.startswith(("http://", "https://")) or "@" in endpoint or "?" in endpoint):
                raise ValueError("it must be a plain http(s) address, since it is stored. A key goes in OPENAI_API_KEY")
            return endpoint

    reads = "D+M"
    default_reads = "D"
    seeded = False
    threshold = False
    traits = Traits(costly=True, on_device=True)

    def build(self) -> None:
        self.model = LanguageModel(self.options.name, self.options.endpoint, self.options.max_tokens)
        self.solved: Chat = []

    def use_device(self, device: str) -> None:
        self.model.device = device

    def fit(self, training: Sequence[Example], validation: Sequence[Example]) -> None:
        pairs = [
            pair
            for example in training
            for pair in zip(
                self._prompts(example.view), prompts.right_replies(example, self.task, self.environment), strict=False
            )
        ]
        for prompt, reply in random.Random(0).sample(pairs, min(self.options.examples, len(pairs))):
            self.solved += [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]

    def _prompts(self, view: View) -> list[str]:
        """One for each question, or one for the view's edges if it has any to judge."""
        if self.task.is_tom:
            return [
                prompts.prompt(self.options.prompt, self.environment, view.until(q.second), self.task, q)
                for q in view.questions
            ]
        return (
            [prompts.prompt(self.options.prompt, self.environment, view, self.task)]
            if candidates(view, self.task)
            else []
        )

    def _chats(self, view: View) -> list[Chat]:
        return [[*self.solved, {"role": "user", "content": prompt}] for prompt in self._prompts(view)]

    def forecast(self, batch: Sequence[Inputs]) -> tuple[int, int]:
        new = [chat for item in batch for chat in self._chats(item.view) if self.model.cached(chat) is None]
        characters = sum(len(turn["content"]) for chat in new for turn in chat)
        return len(new), round(characters / _CHARACTERS_A_TOKEN) + len(new) * self.options.max_tokens

    def _read(self, reply: str, view: View) -> Any:
        read = prompts.read_answer if self.task.is_tom else prompts.read_edges
        return read(reply, view, self.task, self.environment)

    def _unsure(self) -> str:
        return self.environment.prompts.unsure(self.task, self.environment.answers[self.task])

    def predict_batch(self, batch: Sequence[Inputs]) -> list[Prediction]:
        """An unreadable reply counts as no edges, or as the answer that commits to nothing."""
        predictions: list[Prediction] = []
        for done, item in enumerate(batch, 1):
            check_stop()
            readings = [self._read(self.model.reply(chat), item.view) for chat in self._chats(item.view)]
            self.summary["replies"] = self.summary.get("replies", 0) + len(readings)
            self.summary["unreadable_replies"] = self.summary.get("unreadable_replies", 0) + readings.count(None)
            if self.task.is_tom:
                predictions.append([answer or self._unsure() for answer in readings])
            else:
                predictions.append(set().union(*filter(None, readings)))
            self.report({"views": done, "of": len(batch)} | self.summary)
        return predictions

    def transcript(self, inputs: Inputs) -> dict[str, Any]:
        replies = [(chat[-1]["content"], self.model.reply(chat)) for chat in self._chats(inputs.view)]
        return {
            "examples": len(self.solved) // 2,
            "replies": [
                {"prompt": p, "reply": r, "readable": self._read(r, inputs.view) is not None} for p, r in replies
            ],
        }
