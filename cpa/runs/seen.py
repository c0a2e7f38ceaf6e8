"""Which games of a corpus a run has seen, in training or in validation. No score may count those."""

from collections.abc import Mapping, Sequence
from functools import cache

from pydantic import TypeAdapter

from cpa.core.corpus import Corpus
from cpa.core.fingerprints import Fingerprint, recognise
from cpa.core.game import Game
from cpa.core.splits import SEEN
from cpa.files.workspace import replacing
from cpa.runs.jobs import Inference, Training
from cpa.runs.legacy.seen import seen_without_record
from cpa.runs.store import SCORES, SEEN_GAMES, StoredJob

Record = list[tuple[Fingerprint, str]]  # Each game with its split.


@cache
def _adapter() -> TypeAdapter[Record]:
    return TypeAdapter(Record)


def record_seen(entry: StoredJob, corpus: Corpus, games_by_split: Mapping[str, Sequence[Game]]) -> None:
    record = [(corpus.fingerprints[game.id], split) for split, games in games_by_split.items() for game in games]
    with replacing(entry.path / SEEN_GAMES) as scratch:
        scratch.write_bytes(_adapter().dump_json(record))


def seen_games(entry: StoredJob, trained: Training, corpus: Corpus) -> dict[str, str]:
    """By the game's name in `corpus`, the split in which the run met it. `entry` is the run, or an inference of it."""
    spec = trained.spec
    if not spec.is_fitted:
        return {}
    if trained.corpus.matches(corpus) and not spec.train_corpus:
        return {game.id: split for split, games in spec.fitting_games(corpus).items() for game in games}
    job = entry.job()
    run = StoredJob(job.run) if isinstance(job, Inference) else entry
    for path in (entry.path / SEEN_GAMES, run.path / SEEN_GAMES):
        if path.is_file():
            return recognise(corpus.fingerprints.values(), dict(_adapter().validate_json(path.read_bytes())))
    scores = run.table(SCORES) if run.status().finished else None
    return seen_without_record(trained.corpus.load, spec.fold, scores, corpus)


def splits_of_run(corpus: Corpus, fold: str | None, seen: Mapping[str, str]) -> dict[str, str]:
    """The corpus's splits, less the games that the run met in another role."""
    splits = corpus.splits_for(fold)
    return {game: split if seen.get(game, split) == split else SEEN for game, split in splits.items()}
