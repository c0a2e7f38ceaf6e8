"""Asks a model to write its reply, as JSON or in free text, and reads that."""

import json
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cpa.core.hashing import digest
from cpa.core.view import View, candidates
from cpa.predictors.interface.examples import Example
from cpa.predictors.interface.predictor import Prediction
from cpa.predictors.prompted import reading
from cpa.predictors.prompted.asking import Asking
from cpa.predictors.prompted.prompts import Chat
from cpa.predictors.prompted.replies import Kept, Reply
from cpa.predictors.prompted.structured import Form, answer_in

if TYPE_CHECKING:
    from cpa.predictors.prompted.server import Server


class Writing(Asking):
    @cached_property
    def _faulty_replies(self) -> dict[str, Reply]:
        """Empty or cut-off ones. The fault may pass, so they are kept only until the batch's transcripts are made."""
        return {}

    def begin_batch(self) -> None:
        self._faulty_replies.clear()

    @cached_property
    def _server(self) -> "Server":
        from cpa.predictors.prompted.server import Server

        return Server(self.options.name, self.options.endpoint, self.options.max_tokens)

    @property
    def _kept(self) -> Kept:
        return Kept(self.options.name, self.options.endpoint, self.options.max_tokens)

    def _form(self, view: View) -> Form | None:
        return None if self.options.free_text else Form(view, self.task, self.environment)

    def _prompts(self, view: View) -> list[str]:
        """One for each question, or one for the view's edges if it has any to judge."""
        form = self._form(view)
        if self.task.is_tom:
            return self.tom_prompts(view, f" {form.instruction}" if form else "")
        if not candidates(view, self.task):
            return []
        wording = self.environment.prompts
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
            right = [self.environment.prompts.edge_reply(example.truth.missing, self.task) or "none"]
        return list(zip(self._prompts(example.view), right, strict=False))

    def unasked(self, view: View) -> list[Chat]:
        return [chat for chat in map(self.chat, self._prompts(view)) if self._kept.get(chat) is None]

    def _new_reply(self, chat: Chat, view: View) -> Reply:
        if self.options.endpoint:
            form = self._form(view)
            return self._server.reply(chat, form.schema if form else None)
        from cpa.predictors.prompted.local import local_model

        return local_model(self.options.name, self.device).reply(chat, self.options.max_tokens)

    def _reply(self, prompt: str, view: View) -> Reply:
        chat = self.chat(prompt)
        if kept := self._kept.get(chat):
            return Reply(**kept)
        reply = self._faulty_replies.get(digest(chat)) or self._new_reply(chat, view)
        if reading.without_reasoning(reply.text).strip() and not reply.is_cut_off:
            self._kept.put(chat, asdict(reply))
        else:
            self._faulty_replies[digest(chat)] = reply
        return reply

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
        unsure = self.environment.prompts.unsure(self.task, self.environment.answers[self.task])
        return [answer or unsure for answer in readings]

    def transcript(self, view: View) -> list[dict[str, Any]]:
        turns = []
        for prompt in self._prompts(view):
            reply = self._reply(prompt, view)
            is_readable = self._read(reply, view) is not None
            turns.append({"prompt": prompt, "reply": reply.text, "readable": is_readable, "cut_off": reply.is_cut_off})
        return turns
