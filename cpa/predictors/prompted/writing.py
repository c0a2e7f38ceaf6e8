"""Asks a model to write its reply, as JSON or in free text, and reads that."""

import json
from functools import cached_property
from typing import Any

from cpa.core.view import View, candidates
from cpa.environments.extensions.prompts import Prompts
from cpa.predictors.interface.examples import Example
from cpa.predictors.interface.predictor import Prediction
from cpa.predictors.prompted import reading
from cpa.predictors.prompted.asking import Asking
from cpa.predictors.prompted.prompts import Chat
from cpa.predictors.prompted.replies import Reply
from cpa.predictors.prompted.structured import Form, answer_in
from cpa.predictors.prompted.writer import Writer


class Writing(Asking):
    @cached_property
    def _writer(self) -> Writer:
        return Writer(self.options.name, self.options.endpoint, self.options.max_tokens)

    def _form(self, view: View) -> Form | None:
        return None if self.options.free_text else Form(view, self.task, self.environment)

    def _prompts(self, view: View) -> list[str]:
        """One for each question, or one for the view's edges if it has any to judge."""
        form = self._form(view)
        if self.task.is_tom:
            return self.tom_prompts(view, f" {form.instruction}" if form else "")
        if not candidates(view, self.task):
            return []
        wording = Prompts.of(self.environment)
        if form:
            return [self.prompt(view, f"{wording.edge_question(view, self.task)} {form.instruction}")]
        return [self.prompt(view, wording.edge_request(view, self.task))]

    def solved_turns(self, example: Example) -> list[tuple[str, str]]:
        form = self._form(example.view)
        if self.task.is_tom:
            spoken = map(self.environment.spoken, example.truth.answers)
            right = [json.dumps({"answer": words}, ensure_ascii=False) if form else words for words in spoken]
        elif form:
            right = [form.edge_reply(example.truth.missing)]
        else:
            right = [Prompts.of(self.environment).edge_reply(example.truth.missing, self.task) or "none"]
        return list(zip(self._prompts(example.view), right, strict=False))

    def unasked(self, view: View) -> list[Chat]:
        chats = map(self.chat, self._prompts(view))
        return [chat for chat in chats if not self.replies.has(self._writer.asked_of, chat)]

    def _reply(self, prompt: str, view: View) -> Reply:
        form = self._form(view) if self.options.endpoint else None
        return self._writer.reply(self.replies, self.chat(prompt), self.device, form.schema if form else None)

    def _read(self, reply: Reply, view: View) -> Any:
        """The edges or the answer. None if the reply is unreadable."""
        if reply.is_cut_off:
            return None
        answer = answer_in(reading.without_reasoning(reply.text))
        if isinstance(answer, list) and not self.task.is_tom:
            return Form(view, self.task, self.environment).edges(answer)
        read = reading.read_answer if self.task.is_tom else reading.read_edges
        return read(answer if isinstance(answer, str) else reply.text, view, self.task, self.environment)

    def predict(self, view: View) -> Prediction:
        """An unreadable reply counts as no edges, or as the answer that commits to nothing."""
        readings = [self._read(self._reply(prompt, view), view) for prompt in self._prompts(view)]
        self.count(replies=len(readings), unreadable=readings.count(None))
        if not self.task.is_tom:
            return set().union(*filter(None, readings))
        unsure = Prompts.of(self.environment).unsure(self.task, self.environment.answers[self.task])
        return [answer or unsure for answer in readings]

    def transcript(self, view: View) -> list[dict[str, Any]]:
        turns = []
        for prompt in self._prompts(view):
            reply = self._reply(prompt, view)
            is_readable = self._read(reply, view) is not None
            faults = {"cut_off": reply.is_cut_off, "refused": reply.refused}
            turns.append({"prompt": prompt, "reply": reply.text, "readable": is_readable, **faults})
        return turns
