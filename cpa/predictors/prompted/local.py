"""Runs a language model in this process: it scores given answers, or writes a reply."""

import inspect
from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import lru_cache
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from cpa.core.errors import CpaError
from cpa.core.stopping import check_stop
from cpa.predictors.neural.loop import chunks
from cpa.predictors.neural.pretrained import load_pretrained
from cpa.predictors.prompted.prompts import Chat
from cpa.predictors.prompted.replies import Reply

Tokens = list[int]
_ANSWERS_AT_ONCE = 16  # Each gets a copy of the prompt's keys and values.
_LONGEST_REPLY = 4096  # Unless `max_tokens` is set.


def _auto_class(config: Any) -> str:
    return "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"


@lru_cache(maxsize=1)
def local_model(name: str, device: str) -> "LocalModel":
    return LocalModel(name, device)


class LocalModel:
    def __init__(self, name: str, device: str) -> None:
        remedy = "Retry with a network, or name another with --set name=MODEL."
        loaded = load_pretrained(name, "language model", remedy, auto_class=_auto_class)
        self.tokenizer, model = loaded.preparer, loaded.model
        self.model = (model.float() if device == "cpu" else model).to(device)
        self.name = name
        self.device = device
        self.is_encoder_decoder = model.config.is_encoder_decoder
        # transformers renamed this argument within version 5, and a model ignores a name that it does not know.
        arguments = inspect.signature(model.forward).parameters
        self.cache_name = next((name for name in ("cache", "past_key_values") if name in arguments), "")

    def _prompt_tokens(self, chat: Chat, **template_options: Any) -> Tokens:
        if not self.tokenizer.chat_template:
            return list(self.tokenizer("".join(f"{turn['content']}\n\n" for turn in chat))["input_ids"])
        encoded = self.tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_dict=True, **template_options
        )
        return list(encoded["input_ids"])

    def _room(self, prompt: Tokens, needed: int) -> int:
        """For a reply, in tokens."""
        limit = getattr(self.model.config, "max_position_embeddings", None)
        if not limit:
            return _LONGEST_REPLY
        room = limit if self.is_encoder_decoder else limit - len(prompt)
        if len(prompt) > limit or room < needed:
            raise CpaError(
                f"A prompt has {len(prompt)} tokens and its reply up to {needed}, and {self.name} takes {limit}. "
                "Use fewer examples or another model."
            )
        return int(room)

    def _batch(self, rows: Sequence[Tokens]) -> Tensor:
        """Padded at the end, where it cannot change what comes before."""
        return pad_sequence([torch.tensor(row) for row in rows], batch_first=True).to(self.device)

    @torch.inference_mode()
    def reply(self, chat: Chat, max_tokens: int | None) -> Reply:
        prompt = self._prompt_tokens(chat)
        room = self._room(prompt, max_tokens or 1)
        most = max_tokens or min(room, _LONGEST_REPLY)
        tokens = self._batch([prompt])
        generated = self.model.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            max_new_tokens=most,
            do_sample=False,
            stopping_criteria=[_unless_stopped],
        )
        new = generated[0, 1 if self.is_encoder_decoder else len(prompt) :]
        is_cut_off = len(new) == most and int(new[-1]) not in self.tokenizer.all_special_ids
        return Reply(str(self.tokenizer.decode(new, skip_special_tokens=True)), is_cut_off)

    def _answer_tokens(self, answers: Sequence[str]) -> list[Tokens]:
        rows: list[Tokens] = self.tokenizer(list(answers), add_special_tokens=False)["input_ids"]
        beginnings = {tuple(row[:length]) for row in rows for length in range(len(row))}
        if not any(tuple(row) in beginnings for row in rows):
            return rows
        # Without an end, "tomato sauce" could never be likelier than "tomato".
        ends_turns = self.is_encoder_decoder or self.tokenizer.chat_template
        end = [self.tokenizer.eos_token_id] if ends_turns else self.tokenizer.encode("\n", add_special_tokens=False)
        return [row + end for row in rows]

    @torch.inference_mode()
    def log_likelihoods(self, questions: Sequence[tuple[Chat, Sequence[str]]]) -> list[list[float]]:
        """Of each answer to each chat: the sum over the answer's tokens."""
        # The answer is to follow at once, so a template that opens a reasoning block is told not to.
        prompts = [self._prompt_tokens(chat, enable_thinking=False) for chat, _ in questions]
        answers = [self._answer_tokens(given) for _, given in questions]
        for prompt, rows in zip(prompts, answers, strict=True):
            self._room(prompt, max(map(len, rows)))
        if self.is_encoder_decoder:
            return [list(self._decoded(prompt, rows)) for prompt, rows in zip(prompts, answers, strict=True)]
        if not self.cache_name:
            raise CpaError(f"{self.name} keeps no keys and values, which scoring needs. Use --set free_text=true.")

        # The questions about one view differ only at their ends, so the view is read once.
        columns = zip(*(prompt[:-2] for prompt in prompts), strict=False)
        shared = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
        after_shared = self._read(shared, None) if shared else None
        scores = []
        for prompt, rows in zip(prompts, answers, strict=True):
            state = self._read(prompt[len(shared) : -1], after_shared)
            scores.append(list(self._continued(state, prompt[-1], rows)))
        return scores

    def _read(self, tokens: Tokens, state: Any) -> Any:
        """The keys and values after `tokens`. The base model spares us the logits of every position."""
        earlier = {self.cache_name: deepcopy(state)}
        return self.model.base_model(self._batch([tokens]), use_cache=True, **earlier)[self.cache_name]

    def _continued(self, state: Any, last: int, answers: Sequence[Tokens]) -> Iterator[float]:
        for rows in _batches(answers):
            copies = deepcopy(state)
            copies.reorder_cache(torch.zeros(len(rows), dtype=torch.long, device=self.device))
            shifted = self._batch([[last, *row[:-1]] for row in rows])
            yield from _summed(self.model(shifted, **{self.cache_name: copies}).logits, rows)

    def _decoded(self, prompt: Tokens, answers: Sequence[Tokens]) -> Iterator[float]:
        encoded = self.model.get_encoder()(self._batch([prompt])).last_hidden_state
        for rows in _batches(answers):
            copies = (encoded.expand(len(rows), -1, -1),)
            yield from _summed(
                self.model(encoder_outputs=copies, labels=self._batch(rows), use_cache=False).logits, rows
            )


def _unless_stopped(*_generated: Tensor, **_more: Any) -> bool:
    check_stop()
    return False


def _batches(answers: Sequence[Tokens]) -> Iterator[Sequence[Tokens]]:
    for rows in chunks(answers, _ANSWERS_AT_ONCE):
        check_stop()
        yield rows


def _summed(logits: Tensor, answers: Sequence[Tokens]) -> Iterator[float]:
    for by_position, answer in zip(logits.float().log_softmax(-1), answers, strict=True):
        yield float(by_position[range(len(answer)), answer].sum())
