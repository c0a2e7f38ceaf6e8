"""A set of games with their split."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from cpa.core.environment import Environment
from cpa.core.errors import CpaError, suggest
from cpa.core.fingerprints import Fingerprint, recognise
from cpa.core.game import Game
from cpa.core.hashing import digest
from cpa.core.splits import ALL, SEEN, SPLITS, TEST, TRAINING, VALIDATION, fold_split


def marked_name(name: str, *, simulated: bool) -> str:
    return f"{name} (simulated)" if simulated and "simulated" not in name else name


@dataclass(frozen=True, eq=False)
class Corpus:
    name: str
    source: str  # What `load_corpus` takes to open it again.
    games: tuple[Game, ...]
    splits: Mapping[str, str]  # By game id.
    simulated: bool = False
    skipped: tuple[str, ...] = ()  # Why each broken game was left out.
    warnings: tuple[str, ...] = ()
    environment: Environment = field(kw_only=True)

    def __repr__(self) -> str:
        return f"Corpus({self.name!r}, {len(self.games)} games)"

    @cached_property
    def digest(self) -> str:
        """A hash of what was read, not of how it was spelt or where it lies."""
        return digest([[self.splits[game.id], digest(game.content())] for game in self.games])

    @cached_property
    def answers_digest(self) -> str | None:
        """A hash of the ToM targets that `digest` leaves out."""
        asked = [[game.id, answer] for game in self.games for answer in game.further_answers()]
        return digest(asked) if asked else None

    @cached_property
    def _by_id(self) -> dict[str, Game]:
        return {game.id: game for game in self.games}

    @cached_property
    def has_questions(self) -> bool:
        return any(game.has_questions for game in self.games)

    @cached_property
    def has_video(self) -> bool:
        return any(view != "third" for game in self.games for view in game.videos)

    @cached_property
    def has_moves(self) -> bool:
        return any(said.move for game in self.games for said in game.utterances)

    def has(self, modality: str) -> bool:
        return {"V": self.has_video, "M": self.has_moves}.get(modality, True)

    def game(self, game_id: str) -> Game:
        if game_id in self._by_id:
            return self._by_id[game_id]
        broken = [reason for reason in self.skipped if game_id in reason]
        if game_id and broken:
            raise CpaError(broken[0])
        hint = suggest(game_id, self._by_id)
        raise CpaError(f"There is no game {game_id!r} in {self.name}. {hint} `cpa games` lists them.")

    @cached_property
    def fingerprints(self) -> dict[str, Fingerprint]:
        return {game.id: Fingerprint.of(game) for game in self.games}

    def splits_for(self, fold: str | None) -> Mapping[str, str]:
        """The corpus's split, or that of the fold "k/n". A copy of a training or validation game is no test game."""
        if fold not in self._splits_by_fold:
            splits = fold_split(self.games, *map(int, fold.split("/"))) if fold else self.splits
            learnt = {self.fingerprints[game]: SEEN for game in splits if splits[game] in (TRAINING, VALIDATION)}
            tested = [self.fingerprints[game] for game in splits if splits[game] == TEST]
            self._splits_by_fold[fold] = {**splits, **recognise(tested, learnt)}
        return self._splits_by_fold[fold]

    @cached_property
    def _splits_by_fold(self) -> dict[str | None, Mapping[str, str]]:
        return {}

    def part(self, split: str = TEST, fold: str | None = None) -> list[Game]:
        splits = self.splits_for(fold)
        return [game for game in self.games if splits[game.id] == split]

    def chosen_games(self, game_id: str | None = None, split: str = TEST, fold: str | None = None) -> list[Game]:
        """What inference runs on: one named game, or else a split, or "all"."""
        if split not in (*SPLITS, ALL):
            raise CpaError(f"{split!r} is not a split. {suggest(split, (*SPLITS, ALL))}")
        if games := [self.game(game_id)] if game_id else list(self.games) if split == ALL else self.part(split, fold):
            return games
        raise CpaError(
            f"{self.name} has no {split} games. Choose one game, or all. `cpa predict` has --game and --split all."
        )
