"""Trains the classifier on its sentences, and writes its weights anew. It downloads two small models.

    python -m cpa.predictors.listener.wording.training

They give each English word a fixed vector, by which the classifier can read a word that no sentence has.
"""

import random
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from cpa.predictors.listener.wording.classifier import UNKNOWN, WEIGHTS, words_of
from cpa.predictors.listener.wording.meanings import OnCell, OnRecipe
from cpa.predictors.listener.wording.sentences import Sentence, composed, varied, written

_MEANING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_SENTIMENT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_KINDS: tuple[type[StrEnum], ...] = (OnRecipe, OnCell)
_WORD_WIDTH, _STATE_WIDTH = 64, 112
_EPOCHS, _BATCH = 32, 96
_LEAST_COUNT = 2  # A word that is this common in the sentences also gets a vector of its own.


@torch.no_grad()
def word_features(words: Sequence[str]) -> Tensor:
    """Each word's meaning, and how positive it is."""
    tokenizer = AutoTokenizer.from_pretrained(_MEANING_MODEL)  # Both models have BERT's vocabulary.
    encoder = AutoModel.from_pretrained(_MEANING_MODEL)
    judge = AutoModelForSequenceClassification.from_pretrained(_SENTIMENT_MODEL)
    rows = []
    for first in range(0, len(words), 512):
        tokens = tokenizer(words[first : first + 512], return_tensors="pt", padding=True, return_token_type_ids=False)
        meanings = (encoder(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(1)
        rows.append(torch.cat([F.normalize(meanings), judge(**tokens).logits.diff() / 16], dim=1))
    features = torch.cat(rows)
    return 8 * (features - features.mean(0))


class _Network(nn.Module):
    def __init__(self, features: Tensor, trained_words: int) -> None:
        super().__init__()
        self.features = features
        self.narrow = nn.Linear(features.shape[1], _WORD_WIDTH)
        self.own = nn.Embedding(trained_words + 1, _WORD_WIDTH, padding_idx=trained_words)
        nn.init.normal_(self.own.weight[:-1], std=0.3)
        self.gru = nn.GRU(_WORD_WIDTH, _STATE_WIDTH, batch_first=True, bidirectional=True)
        self.heads = nn.ModuleDict({kind.__name__: nn.Linear(2 * _STATE_WIDTH, len(kind)) for kind in _KINDS})

    def vectors(self, rows: Tensor) -> Tensor:
        own = self.own(rows.clamp(max=self.own.num_embeddings - 1))
        # Now and then a word has only its fixed vector, as an unseen word does.
        is_kept = torch.rand(*rows.shape, 1) > (0.15 if self.training else -1)
        return self.narrow(F.dropout(self.features[rows], 0.15, self.training)) + own * is_kept

    def forward(self, rows: Tensor) -> Tensor:
        """All sentences of a batch have one length."""
        states, _ = self.gru(F.dropout(self.vectors(rows), 0.15, self.training))
        return F.dropout(states.amax(1), 0.2, self.training)


def _batches(sentences: Sequence[Sentence], rows: dict[str, int], draw: random.Random) -> list[tuple[Tensor, list]]:
    by_length: dict[int, list[tuple[Tensor, StrEnum]]] = {}
    for text, meaning in draw.sample(sentences, len(sentences)):
        words = [UNKNOWN if word.isalpha() and draw.random() < 0.02 else word for word in words_of(text)]
        row_numbers = torch.tensor([rows[word] for word in words])
        by_length.setdefault(len(words), []).append((row_numbers, meaning))
    parts = [alike[first : first + _BATCH] for alike in by_length.values() for first in range(0, len(alike), _BATCH)]
    draw.shuffle(parts)
    return [(torch.stack([row for row, _ in part]), [meaning for _, meaning in part]) for part in parts]


def _loss(network: _Network, rows: Tensor, meanings: list[StrEnum]) -> Tensor:
    pooled = network(rows)
    loss = torch.zeros(())
    for kind in _KINDS:
        places = [place for place, meaning in enumerate(meanings) if isinstance(meaning, kind)]
        targets = torch.tensor([list(kind).index(meanings[place]) for place in places], dtype=torch.long)
        loss = loss + F.cross_entropy(network.heads[kind.__name__](pooled[places]), targets, reduction="sum")
    return loss / _BATCH


def _fit(network: _Network, on_recipes: list[Sentence], on_cells: list[Sentence], rows: dict[str, int]) -> None:
    draw = random.Random(0)
    epochs = [
        _batches([*varied(on_recipes, draw), *on_cells, *composed(on_cells, draw)], rows, draw) for _ in range(_EPOCHS)
    ]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, sum(map(len, epochs)), pct_start=0.15)
    for batch in (batch for batches in epochs for batch in batches):
        optimiser.zero_grad()
        _loss(network, *batch).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()


@torch.no_grad()
def _save(network: _Network, words: Sequence[str], trained_words: int) -> None:
    def both_ways(name: str) -> Tensor:
        return torch.stack([getattr(network.gru, f"{name}_l0"), getattr(network.gru, f"{name}_l0_reverse")])

    network.eval()
    weights = {
        "vectors": network.vectors(torch.arange(len(words))),
        "from input": both_ways("weight_ih").mT,
        "from state": both_ways("weight_hh").mT,
        "input bias": both_ways("bias_ih")[:, None],
        "state bias": both_ways("bias_hh")[:, None],
    }
    weights |= network.heads.state_dict()
    about = {"words": " ".join(words), "trained words": str(trained_words)}
    save_file({name: weight.half().contiguous() for name, weight in weights.items()}, WEIGHTS, about)


def main() -> None:
    torch.manual_seed(0)
    on_recipes, on_cells = written(OnRecipe), written(OnCell)
    everything = [*on_recipes, *varied(on_recipes, random.Random(0)), *on_cells, *composed(on_cells, random.Random(0))]
    counts = Counter(word for text, _ in everything for word in words_of(text))
    trained = [UNKNOWN, *(word for word, count in counts.most_common() if count >= _LEAST_COUNT)]
    english = sorted(AutoTokenizer.from_pretrained(_MEANING_MODEL).get_vocab())
    words = list(dict.fromkeys([*trained, *counts, *(word for word in english if word.isascii() and word.isalpha())]))
    network = _Network(word_features(words), len(trained))
    _fit(network, on_recipes, on_cells, {word: row for row, word in enumerate(words)})
    _save(network, words, len(trained))


if __name__ == "__main__":
    main()
