"""Has a language model write replies, on a server or in this process."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from cpa.predictors.prompted.prompts import Chat
from cpa.predictors.prompted.replies import Replies, Reply

if TYPE_CHECKING:
    from cpa.predictors.prompted.server import Server


class Writer:
    def __init__(self, name: str | None, endpoint: str | None, max_tokens: int | None) -> None:
        self.name = name
        self.endpoint = endpoint
        self.max_tokens = max_tokens
        self.asked_of = [name, endpoint, max_tokens]

    @cached_property
    def _server(self) -> "Server":
        from cpa.predictors.prompted.server import Server

        return Server(self.name, str(self.endpoint), self.max_tokens)

    def _new_reply(self, chat: Chat, device: str, schema: dict[str, Any] | None) -> Reply:
        if self.endpoint:
            return self._server.reply(chat, schema)
        from cpa.predictors.prompted.local import local_model

        return local_model(self.name, device, False).reply(chat, self.max_tokens)

    def reply(self, replies: Replies, chat: Chat, device: str, schema: dict[str, Any] | None = None) -> Reply:
        """Only a server keeps to the `schema`."""
        return replies.get(self.asked_of, chat, partial(self._new_reply, chat, device, schema))
