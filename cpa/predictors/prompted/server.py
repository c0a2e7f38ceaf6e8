"""Asks an OpenAI-compatible server."""

import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Any

from cpa.core.errors import CpaError
from cpa.core.stopping import check_stop
from cpa.predictors.encoders import location
from cpa.predictors.prompted.prompts import USUAL_MODEL, Chat
from cpa.predictors.prompted.replies import Reply

try:
    import openai
except ImportError:
    raise CpaError('A server needs its client. In the project\'s folder: pip install ".[openai]"') from None

KEY = "OPENAI_API_KEY"
_RESUME = "Replies so far are kept, so asking again resumes."
_UNNAMED = "unnamed"  # For a server that lists no model.
_OLLAMA = "fp_ollama"  # How its replies are marked.
_RETRIES = 6
_POLL_SECONDS = 0.1
_REFUSING = (400, 422, 500, 501)  # The statuses with which servers refuse a parameter.
_SPENT = re.compile(r"insufficient_quota|credit_balance_exhausted")  # By code: Gemini words a rate limit alike.
_UNFINISHED = ("length", "content_filter", "abort")
# Parameters that some servers refuse, with the words by which a refusal names them.
_OPTIONAL = {
    "max_tokens": re.compile(r"max_completion_tokens|unsupported.*max_tokens", re.IGNORECASE),
    "temperature": re.compile(r"temperature", re.IGNORECASE),
    "response_format": re.compile(r"response[_ ]format|schema|structured output|grammar", re.IGNORECASE),
}
# Tokenizers split at least between words and at punctuation, so a text has more tokens than these pieces.
_PIECE = re.compile(r"\w+(?:'\w+)?|[^\w\s]+")
_MERGED_SHARE = 0.1  # Of those pieces, that a tokenizer may still join, as in "(nothing".
_FEWEST_REAL_TOKENS = 16  # A server that reports fewer does not count them.


def _mark_final_faults(response: Any) -> None:
    """By their status, the client would repeat a spent quota and a refused parameter."""
    if response.is_error:
        body = response.read().decode(errors="replace")
        is_refusal = response.status_code in _REFUSING and any(named.search(body) for named in _OPTIONAL.values())
        if is_refusal or _SPENT.search(body):
            response.headers["x-should-retry"] = "false"


@cache  # It is slow to make.
def _client(endpoint: str, key: str) -> openai.OpenAI:
    transport = openai.DefaultHttpxClient(event_hooks={"response": [_mark_final_faults]})
    return openai.OpenAI(base_url=endpoint, api_key=key, max_retries=_RETRIES, http_client=transport)


class Server:
    def __init__(self, name: str | None, endpoint: str, max_tokens: int | None) -> None:
        self.name = name
        self.endpoint = endpoint
        self.max_tokens = max_tokens
        self.client = _client(endpoint, os.environ.get(KEY) or "none")

    @cached_property
    def _model(self) -> str:
        """The one to ask for."""
        if self.name:
            return location(self.name)
        served: list[str] = []
        with suppress(openai.OpenAIError, AttributeError, TypeError):  # The request itself reports any real fault.
            served = [model.id for model in _stoppably(self.client.with_options(max_retries=0).models.list).data]
        if len(served) > 1 and USUAL_MODEL not in served:
            raise CpaError(f"{self.endpoint} has several models, such as {served[0]}. Choose one: --set name=MODEL.")
        return USUAL_MODEL if len(served) > 1 else next(iter(served), _UNNAMED)

    def reply(self, chat: Chat, schema: dict[str, Any] | None) -> Reply:
        try:
            completion, refused = self._completion(chat, schema)
            if error := getattr(completion, "error", None) or getattr(completion.choices[0], "error", None):
                raise CpaError(f"{self.endpoint} sent an error ({_quoted(error)}). {_RESUME}")
            choice = completion.choices[0]
            reply = Reply(
                str(completion.model or self._model),
                _text(choice.message.content),
                is_cut_off=choice.finish_reason in _UNFINISHED,
                refused=refused,
            )
            is_whole = self._read_whole_prompt(chat, completion)
        except openai.OpenAIError as error:
            raise CpaError(f"{self.endpoint} {_failure(error)} {_RESUME}") from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise CpaError(
                f"{self.endpoint} sent no chat completion. The address usually ends in /v1. {_RESUME}"
            ) from None
        if choice.finish_reason == "error":
            raise CpaError(f"{self.endpoint} failed in the middle of a reply. {_RESUME}")
        if not is_whole:
            raise CpaError(
                f"{self.endpoint} cut a prompt short: it read {_prompt_tokens(completion):,} tokens. Give the server "
                f"a longer context (for Ollama, set OLLAMA_CONTEXT_LENGTH), or use fewer examples. {_RESUME}"
            )
        return reply

    def _parameters(self, schema: dict[str, Any] | None, refused: list[str]) -> dict[str, Any]:
        parameters: dict[str, Any] = {"temperature": 0}
        if self.max_tokens:
            # OpenAI's reasoning models take only the newer name, and Ollama only the older.
            parameters["max_completion_tokens" if "max_tokens" in refused else "max_tokens"] = self.max_tokens
        if schema:
            described = {"name": "answer", "strict": True, "schema": schema}
            parameters["response_format"] = {"type": "json_schema", "json_schema": described}
        return {name: value for name, value in parameters.items() if name not in refused}

    def _completion(self, chat: Chat, schema: dict[str, Any] | None) -> tuple[Any, list[str]]:
        """With the parameters that it went without. A refusal holds for this request alone."""
        request = partial(self.client.chat.completions.create, model=self._model, messages=chat)
        refused: list[str] = []
        while True:
            parameters = self._parameters(schema, refused)
            try:
                completion = _stoppably(partial(request, **parameters))
                return completion, [name for name in refused if name != "max_tokens"]  # That one is only renamed.
            except openai.APIError as error:
                if name := _refused_parameter(error, parameters):
                    refused.append(name)
                else:
                    raise

    def _read_whole_prompt(self, chat: Chat, completion: Any) -> bool:
        """Ollama drops the start of a prompt that is longer than its context, and reports only what it kept."""
        counted = _prompt_tokens(completion)
        if completion.system_fingerprint == _OLLAMA:  # It costs nothing to ask whether a further word would count.
            longer = [chat[0] | {"content": f"Note. {chat[0]['content']}"}, *chat[1:]]
            request = partial(self.client.chat.completions.create, model=self._model, messages=longer, max_tokens=1)
            return _prompt_tokens(_stoppably(request)) > counted
        pieces = sum(len(_PIECE.findall(turn["content"])) for turn in chat)
        return not _FEWEST_REAL_TOKENS <= counted < pieces * (1 - _MERGED_SHARE)


def _prompt_tokens(completion: Any) -> int:
    return int(getattr(completion.usage, "prompt_tokens", None) or 0)


def _text(content: Any) -> str:
    """Some servers send a list of parts, with the reasoning as one of them."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return str(content or "")


def _stoppably(work: Callable[[], Any]) -> Any:
    """Waits for `work` unless the user stops the job. It is then left to end by itself."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    check_stop()
    threading.Thread(target=run, daemon=True).start()  # An executor's thread would keep the process from ending.
    while not wait([outcome], _POLL_SECONDS).done:
        check_stop()
    return outcome.result()


def _status(error: Exception) -> int:
    return error.status_code if isinstance(error, openai.APIStatusError) else 0


def _in_full(error: Exception) -> str:
    """With the code and the parameter, which the error's text leaves out."""
    return f"{error} {getattr(error, 'body', '')}"


def _refused_parameter(error: Exception, sent: dict[str, Any]) -> str | None:
    if _status(error) not in _REFUSING:
        return None
    return next((name for name, named in _OPTIONAL.items() if name in sent and named.search(_in_full(error))), None)


def _is_spent(error: Exception) -> bool:
    return _status(error) == 402 or bool(_SPENT.search(_in_full(error)))


def _quoted(error: object) -> str:
    """A server may quote the key, and our message is stored."""
    return str(error).replace(os.environ.get(KEY) or KEY, KEY)[:300]


def _failure(error: Exception) -> str:
    """The cause and the remedy, to follow the server's address."""
    said = _quoted(error)
    if _status(error) == 401:
        return f"refused the key. Set {KEY} where the dashboard or command starts."
    if _is_spent(error):
        return f"says that the account's quota is spent ({said}). Add credit, or raise its limit."
    if _status(error) == 403:
        return f"forbids this request ({said}). Check that your account and your region may use this model."
    if _status(error) == 429:
        return f"still limits the rate after {_RETRIES} retries ({said}). Wait, or use fewer workers."
    return f"did not answer ({said}). Check it and the model's name."
