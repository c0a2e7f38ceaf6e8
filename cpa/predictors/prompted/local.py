"""Runs a language model in this process: it scores given answers, or writes a reply."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from copy import deepcopy
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from cpa.core.errors import CpaError
from cpa.core.stopping import check_stop
from cpa.predictors.encoders import hub_revision
from cpa.predictors.neural.loop import chunks
from cpa.predictors.neural.pretrained import load_pretrained
from cpa.predictors.prompted.layer_sites import layer_sites
from cpa.predictors.prompted.prompts import USUAL_MODEL, Chat
from cpa.predictors.prompted.replies import Reply
from cpa.predictors.sites import Block

Tokens = list[int]
_ANSWERS_AT_ONCE = 16  # Each gets a copy of the prompt's keys and values.
_LONGEST_REPLY = 4096  # Unless `max_tokens` is set.
_ANSWER = "\ue000"  # Stands in for an answer, to see what a chat template puts around one.
# In nats: how far rounding may move a score from the cache, at single and at half precision.
_ROUNDING, _HALF_ROUNDING = 0.002, 0.1


def _auto_class(config: Any) -> str:
    return "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"


@lru_cache(maxsize=1)
def local_model(name: str | None, device: str, is_untrained: bool) -> "LocalModel":
    return LocalModel(name or USUAL_MODEL, device, is_untrained)


def _with_random_weights(model: Any) -> Any:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return type(model)(model.config).to(model.dtype).eval()


class LocalModel:
    def __init__(self, name: str, device: str, is_untrained: bool = False) -> None:
        remedy = "Retry with a network, or name another with --set name=MODEL."
        loaded = load_pretrained(name, "language model", remedy, auto_class=_auto_class)
        self.tokenizer = loaded.preparer
        model = _with_random_weights(loaded.model) if is_untrained else loaded.model
        self.model = (model.float() if device == "cpu" else model).to(device)
        self.name = name
        commit = hub_revision(name)
        self.revision = f"{name}@{commit}" if commit else name
        self.device = device
        self.is_encoder_decoder = model.config.is_encoder_decoder
        # transformers renamed this argument within version 5, and a model ignores a name that it does not know.
        arguments = inspect.signature(model.forward).parameters
        self.cache_name = next((name for name in ("cache", "past_key_values") if name in arguments), "")
        # A recurrent layer, as in Jamba, cannot go on from a cache by several tokens at once.
        self.trusts_cache = bool(self.cache_name) and not getattr(model, "_is_stateful", False)
        self.blocks: dict[tuple[int, ...], Block] = {}  # By prompt, of the questions whose sites are watched.

    def _rendered(self, chat: Chat, **options: Any) -> str:
        if not self.tokenizer.chat_template:
            return "".join(f"{turn['content']}\n\n" for turn in chat)
        return str(self.tokenizer.apply_chat_template(chat, tokenize=False, **options))

    def _tokens(self, text: str) -> Tokens:
        """A chat template writes its own special tokens."""
        return list(self.tokenizer(text, add_special_tokens=not self.tokenizer.chat_template)["input_ids"])

    def _room(self, prompt: Tokens, needed: int) -> int:
        """For a reply, in tokens."""
        limit = getattr(self.model.config.get_text_config(decoder=True), "max_position_embeddings", None)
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
        prompt = self._tokens(self._rendered(chat, add_generation_prompt=True))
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
        return Reply(self.revision, str(self.tokenizer.decode(new, skip_special_tokens=True)), is_cut_off=is_cut_off)

    def _around_answer(self, chat: Chat, answers: Sequence[str]) -> tuple[str, str]:
        """The text before an answer, and that which ends it."""
        # The answer is to follow at once, so a template that opens a reasoning block is told not to.
        opening = self._rendered(chat, add_generation_prompt=True, enable_thinking=False)
        if not self.tokenizer.chat_template:
            return opening, "\n" if _one_begins_another(answers) else ""
        answered = self._rendered([*chat, {"role": "assistant", "content": _ANSWER}], enable_thinking=False)
        before, found, after = answered.rpartition(_ANSWER)
        end = after if found else ""
        # A turn ends at its first special token. What follows that belongs to the next.
        stops = [end.index(token) + len(token) for token in self.tokenizer.get_added_vocab() if token in end]
        end = end[: min(stops, default=len(end))] or self.tokenizer.eos_token or "\n"
        return before if before.startswith(opening) else opening, end

    def _split(self, chat: Chat, answers: Sequence[str]) -> tuple[Tokens, list[Tokens]]:
        """The prompt's tokens, and each answer's. They are tokenised together, since a token may span the two."""
        if self.is_encoder_decoder:
            end = [self.tokenizer.eos_token_id] if _one_begins_another(answers) else []
            rows = self.tokenizer(list(answers), add_special_tokens=False)["input_ids"]
            return self._tokens(self._rendered(chat, add_generation_prompt=True)), [row + end for row in rows]
        opening, ending = self._around_answer(chat, answers)
        whole = [self._tokens(opening + answer + ending) for answer in answers]
        prompt = _shared_start([self._tokens(opening), *whole])
        return prompt, [row[len(prompt) :] for row in whole]

    @torch.inference_mode()
    def log_likelihoods(
        self, questions: Sequence[tuple[Chat, Sequence[str]]], blocks: Sequence[Block] = ()
    ) -> list[list[float]]:
        """Of each answer to each chat: the sum over the answer's tokens. `blocks` have each question's edges."""
        asked = [self._split(chat, answers) for chat, answers in questions]
        self.blocks = {tuple(prompt): block for (prompt, _), block in zip(asked, blocks, strict=False)}
        for prompt, rows in asked:
            self._room(prompt, max(map(len, rows)))
        if self.is_encoder_decoder:
            return [list(self._decoded(prompt, rows)) for prompt, rows in asked]
        if self.trusts_cache:
            scores = self._from_cache(asked)
            self.trusts_cache = self._agrees_with_plain_pass(*asked[-1], scores[-1])
            if self.trusts_cache:
                return scores
        return [[self._plain(prompt, row) for row in rows] for prompt, rows in asked]

    def _sites(self, prompt: Tokens, position: int) -> AbstractContextManager[None]:
        return layer_sites(self.model, position, self.blocks.get(tuple(prompt)))

    def _plain(self, prompt: Tokens, answer: Tokens) -> float:
        check_stop()
        with self._sites(prompt, len(prompt) - 1):
            logits = self.model(self._batch([prompt + answer[:-1]]), use_cache=False).logits
        return next(_summed(logits[:, len(prompt) - 1 :], [answer]))

    def _agrees_with_plain_pass(self, prompt: Tokens, answers: Sequence[Tokens], scores: Sequence[float]) -> bool:
        longest = max(answers, key=len)
        rounding = _ROUNDING if self.model.dtype == torch.float32 else _HALF_ROUNDING
        return abs(self._plain(prompt, longest) - scores[answers.index(longest)]) < rounding

    def _from_cache(self, asked: Sequence[tuple[Tokens, Sequence[Tokens]]]) -> list[list[float]]:
        """The questions about one view differ only at their ends, so the view is read once."""
        shared = _shared_start([prompt[:-2] for prompt, _ in asked])
        after_shared = self._read(shared, None) if shared else None
        scores = []
        for prompt, rows in asked:
            state = self._read(prompt[len(shared) : -1], after_shared)
            with self._sites(prompt, 0):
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
            with self._sites(prompt, 0):  # The decoder's first step stands for the question's last token.
                logits = self.model(encoder_outputs=copies, labels=self._batch(rows), use_cache=False).logits
            yield from _summed(logits, rows)


def _one_begins_another(answers: Sequence[str]) -> bool:
    """Without an end, "tomato sauce" could then never be likelier than "tomato"."""
    return any(longer.startswith(shorter) for shorter, longer in pairwise(sorted(answers)))


def _shared_start(rows: Sequence[Tokens]) -> Tokens:
    columns = zip(*rows, strict=False)
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]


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
