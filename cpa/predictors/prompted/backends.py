"""Asks a language model, through `transformers` or an OpenAI-compatible server. Each reply is kept on disk."""

import os
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from cpa.core.errors import CpaError
from cpa.core.hashing import digest
from cpa.files.workspace import folder, home, replacing
from cpa.predictors.encoders import location

Chat = list[dict[str, str]]
KEY = "OPENAI_API_KEY"
_RETRIES = 6  # The client waits longer each time, or as long as the server asks.
_RESUME = "Replies so far are kept, so asking again resumes."


class LanguageModel:
    def __init__(self, name: str, endpoint: str | None, max_tokens: int) -> None:
        self.name = name
        self.endpoint = endpoint
        self.max_tokens = max_tokens
        self.device = "cpu"

    def _path(self, chat: Chat) -> Path:
        return home() / "replies" / digest([self.name, self.endpoint, self.max_tokens]) / f"{digest(chat)}.txt"

    def cached(self, chat: Chat) -> str | None:
        with suppress(OSError):
            return self._path(chat).read_bytes().decode(errors="replace")
        return None

    def reply(self, chat: Chat) -> str:
        cached_reply = self.cached(chat)
        if cached_reply is not None:
            return cached_reply
        reply = self._ask_server(chat) if self.endpoint else self._generate(chat)
        path = self._path(chat)
        with replacing(folder(str(path.parent)) / path.name) as scratch:
            scratch.write_bytes(reply.encode(errors="replace"))
        return reply

    @cached_property
    def _client(self) -> Any:
        try:
            import openai
        except ImportError:
            raise CpaError('A server needs its client. In the project\'s folder: pip install ".[openai]"') from None
        return openai.OpenAI(base_url=self.endpoint, api_key=os.environ.get(KEY) or "none", max_retries=_RETRIES)

    def _ask_server(self, chat: Chat) -> str:
        client = self._client  # First, since it says how to install openai if that is missing.
        import openai

        try:
            answer = client.chat.completions.create(
                model=location(self.name), messages=chat, max_tokens=self.max_tokens, temperature=0
            )
            return str(answer.choices[0].message.content or "")
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            raise CpaError(
                f"{self.endpoint} refused the key. Set {KEY} where the dashboard or command starts."
            ) from None
        except openai.OpenAIError as error:
            # A server may quote the key, and this message is stored.
            cause = str(error).replace(os.environ.get(KEY) or KEY, KEY)[:300]
            raise CpaError(
                f"{self.endpoint} did not answer ({cause}). Check it and the model's name. {_RESUME}"
            ) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise CpaError(
                f"{self.endpoint} sent no chat completion. The address usually ends in /v1. {_RESUME}"
            ) from None

    def _generate(self, chat: Chat) -> str:
        tokenizer, model = _load(self.name, self.device)
        if tokenizer.chat_template:
            tokens = tokenizer.apply_chat_template(
                chat, add_generation_prompt=True, return_tensors="pt", return_dict=True
            )
        else:
            tokens = tokenizer("".join(f"{turn['content']}\n\n" for turn in chat), return_tensors="pt")
        length = tokens["input_ids"].shape[1]
        limit = getattr(model.config, "max_position_embeddings", None)
        if limit and length + self.max_tokens > limit:
            raise CpaError(
                f"A prompt has {length} tokens, and {self.name} takes {limit}. Use fewer examples or another model."
            )
        prompt_and_reply = model.generate(**tokens.to(self.device), max_new_tokens=self.max_tokens, do_sample=False)
        return str(tokenizer.decode(prompt_and_reply[0, length:], skip_special_tokens=True))


@lru_cache(maxsize=1)
def _load(name: str, device: str) -> tuple[Any, Any]:
    from cpa.predictors.neural.pretrained import load_pretrained

    remedy = "Retry with a network, or name another with --set name=MODEL."
    tokenizer, model = load_pretrained(name, "AutoModelForCausalLM", "language model", remedy)
    if device == "cpu":
        model = model.float()
    return tokenizer, model.to(device)
