"""A language-model baseline: the view goes in as text, and edges or an answer come out."""

import random
from collections.abc import Sequence
from typing import Any

from pydantic import field_validator

from cpa.core.stopping import check_stop
from cpa.predictors.interface import options
from cpa.predictors.interface.declaration import Traits
from cpa.predictors.interface.examples import Example, Inputs
from cpa.predictors.interface.options import option
from cpa.predictors.interface.predictor import Prediction, Predictor
from cpa.predictors.prompted import prompts
from cpa.predictors.prompted.asking import Asking
from cpa.predictors.prompted.choosing import Choosing
from cpa.predictors.prompted.replies import replies_to_use
from cpa.predictors.prompted.writing import Writing

_CHARACTERS_A_TOKEN = 3.5
_USUAL_REPLY_TOKENS = 64


class ModelOptions(options.Options):
    """Which language model is asked."""

    name: str | None = option(
        None,
        f"A Hugging Face model or folder, by default {prompts.USUAL_MODEL}. Or a server's, by default its only one.",
        weights=True,
    )
    endpoint: str | None = option(None, "An OpenAI-compatible server, such as http://127.0.0.1:8000/v1.", host=True)

    @field_validator("endpoint")
    @classmethod
    def _holds_no_secret(cls, endpoint: str | None) -> str | None:
        if endpoint and (not endpoint.startswith(("http://", "https://")) or "@" in endpoint or "?" in endpoint):
            raise ValueError("it must be a plain http(s) address, since it is stored. A key goes in OPENAI_API_KEY")
        return endpoint


class Prompted(Predictor):
    """A language model that is given one player's plan and the chat as text."""

    class Options(ModelOptions):
        examples: int = option(0, "Solved examples from the training games, to show first.", ge=0, le=100)
        free_text: bool = option(False, "Let it reply as it likes, and not with the allowed answers alone.")
        max_tokens: int | None = option(
            None, "Of a written reply, reasoning included. By default the model's own.", ge=1
        )
        prompt: str = option(prompts.TEMPLATE, "{rules}, {plan}, {chat} and {question} are filled in.")

        @field_validator("prompt")
        @classmethod
        def _shows_the_view(cls, prompt: str) -> str:
            if any(name in prompt for name in prompts.PLACEHOLDERS):
                return prompt
            if prompt.startswith("@"):
                raise ValueError(f"{prompt[1:80]} was not read. Check its path, or outside a study give its text")
            raise ValueError(f"it must hold one of {', '.join(prompts.PLACEHOLDERS)}. --set and studies take @file")

    reads = "D+M"
    default_reads = "D"
    seeded = False
    threshold = False
    version = 3
    traits = Traits(costly=True, on_device=True)

    def build(self) -> None:
        way = Writing if self.options.endpoint or self.options.free_text else Choosing
        self.asking: Asking = way(self.options, self.task, self.environment, self.summary)

    def use_device(self, device: str) -> None:
        self.asking.device = device

    def fit(self, training: Sequence[Example], validation: Sequence[Example]) -> None:
        self.asking.solved = []
        if not self.options.examples:
            return
        turns = [turn for example in training for turn in self.asking.solved_turns(example)]
        for prompt, reply in random.Random(0).sample(turns, min(self.options.examples, len(turns))):
            self.asking.solved += [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]

    def forecast(self, batch: Sequence[Inputs]) -> tuple[int, int]:
        chats = [chat for item in batch for chat in self.asking.unasked(item.view)]
        characters = sum(len(turn["content"]) for chat in chats for turn in chat)
        reply_tokens = self.options.max_tokens or _USUAL_REPLY_TOKENS
        return len(chats), round(characters / _CHARACTERS_A_TOKEN) + len(chats) * reply_tokens

    def predict_batch(self, batch: Sequence[Inputs]) -> list[Prediction]:
        self.asking.replies = replies_to_use()
        predictions = []
        for done, item in enumerate(batch, 1):
            check_stop()
            predictions.append(self.asking.predict(item.view))
            counts = {name: self.summary[name] for name in ("replies", "unreadable_replies")}
            self.report({"views": done, "of": len(batch), **counts})
        self.summary |= self.asking.replies.summary()
        return predictions

    def transcript(self, inputs: Inputs) -> dict[str, Any]:
        return {"examples": len(self.asking.solved) // 2, "replies": self.asking.transcript(inputs.view)}
