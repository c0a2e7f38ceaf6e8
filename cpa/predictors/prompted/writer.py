"""Has a language model write replies, on a server or in this process, and keeps them."""

from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cpa.core.hashing import digest
from cpa.predictors.prompted.prompts import Chat
from cpa.predictors.prompted.reading import without_reasoning
from cpa.predictors.prompted.replies import Kept, Reply

if TYPE_CHECKING:
    from cpa.predictors.prompted.server import Server


class Writer:
    def __init__(self, name: str, endpoint: str | None, max_tokens: int | None) -> None:
        self.name = name
        self.endpoint = endpoint
        self.max_tokens = max_tokens
        self.kept = Kept(name, endpoint, max_tokens)
        self._faulty_replies: dict[str, Reply] = {}  # Empty or cut off. The fault may pass, so they are not stored.

    def forget_faulty_replies(self) -> None:
        self._faulty_replies.clear()

    @cached_property
    def _server(self) -> "Server":
        from cpa.predictors.prompted.server import Server

        return Server(self.name, str(self.endpoint), self.max_tokens)

    def _new_reply(self, chat: Chat, device: str, schema: dict[str, Any] | None) -> Reply:
        if self.endpoint:
            return self._server.reply(chat, schema)
        from cpa.predictors.prompted.local import local_model

        return local_model(self.name, device).reply(chat, self.max_tokens)

    def reply(self, chat: Chat, device: str, schema: dict[str, Any] | None = None) -> Reply:
        """Only a server keeps to the `schema`."""
        if kept := self.kept.get(chat):
            return Reply(**kept)
        reply = self._faulty_replies.get(digest(chat)) or self._new_reply(chat, device, schema)
        if without_reasoning(reply.text).strip() and not reply.is_cut_off:
            self.kept.put(chat, asdict(reply))
        else:
            self._faulty_replies[digest(chat)] = reply
        return reply
