"""A set of games with their split."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from cpa.core.errors import CpaError, suggest
from cpa.core.game import Game
from cpa.core.splits import ALL, SPLITS, TEST, fold_split
from cpa.files.workspace import digest

SIMULATED_NOTE = "Simulated games: scores say nothing about the real logs."
_NOTES = {
    "human-moves": "human-moves is no benchmark: its moves are people's, but its plans were derived from the dialogue "
    "and its text is templated, so listening pays more here than it may on the real logs.",
    "human-chat": "People's chat, reconstructed plans. Who lacks what is its weakest part: read PMK with care, and "
    "draw no conclusion on whether these answers help it.",
}
# By content, since a co-author's copy may have any name.
_NAMES = {"172f05d8bd60b446": "human-chat", "a724e923ca3c2812": "human-moves"}


@dataclass(frozen=True, eq=False)
class Corpus:
    name: str
    source: str  # What `load_corpus` takes to open it again.
    games: tuple[Game, ...]
    splits: Mapping[str, str]  # By game id.
    simulated: bool = False
    skipped: tuple[str, ...] = ()  # Why each broken game was left out.
    warnings: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"Corpus({self.name!r}, {len(self.games)} games)"

    @cached_property
    def digest(self) -> str:
        """A hash of what was read, not of how it was spelt or where it lies."""
        return digest([[self.splits[game.id], digest(_content(game))] for game in self.games])

    @cached_property
    def answers_digest(self) -> str | None:
        """A hash of the unpaired records, where those are the questions. Stored runs fix what `digest` covers."""
        asked = [[game.id, asdict(own)] for game in self.games if game.asks_unpaired for own in game.unpaired]
        return digest(asked) if asked else None

    @cached_property
    def stored_frames_digest(self) -> str | None:
        """A hash of the .npz files that lie beside GIFs, and are read in their place."""
        stored = [getattr(video, "stored_fingerprint", "") for game in self.games for video in game.videos.values()]
        return digest(stored) if any(stored) else None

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

    @property
    def note(self) -> str:
        """What a reader must know beside any figure from this corpus."""
        if self.simulated:
            return SIMULATED_NOTE
        return _NOTES.get(self.name) or _NOTES.get(_NAMES.get(self.digest, ""), "")

    def game(self, game_id: str) -> Game:
        if game_id in self._by_id:
            return self._by_id[game_id]
        if game_id and (broken := [reason for reason in self.skipped if game_id in reason]):
            raise CpaError(broken[0])
        hint = suggest(game_id, self._by_id)
        raise CpaError(f"There is no game {game_id!r} in {self.name}. {hint} `cpa games` lists them.")

    def splits_for(self, fold: str | None) -> Mapping[str, str]:
        """The corpus's own split, or that of the fold "k/n"."""
        if fold not in self._splits_by_fold and fold:
            self._splits_by_fold[fold] = fold_split(self.games, *map(int, fold.split("/")))
        return self._splits_by_fold[fold]

    @cached_property
    def _splits_by_fold(self) -> dict[str | None, Mapping[str, str]]:
        return {None: self.splits}

    def part(self, split: str = TEST, fold: str | None = None) -> list[Game]:
        splits = self.splits_for(fold)
        return [game for game in self.games if splits[game.id] == split]

    def chosen_games(self, game_id: str | None = None, split: str = TEST, fold: str | None = None) -> list[Game]:
        """What inference runs on: one named game, or else a split, or "all"."""
        if split not in (*SPLITS, ALL):
            raise CpaError(f"{split!r} is not a split. {suggest(split, (*SPLITS, ALL))}")
        if games := [self.game(game_id)] if game_id else list(self.games) if split == ALL else self.part(split, fold):
            return games
        raise CpaError(f"{self.name} has no {split} games. Name a game with --game, or use --split all.")


def _content(game: Game) -> list[Any]:
    # Spelt out, so that a new field on a game type does not change the ids of stored runs.
    return [
        game.id,
        game.duration,
        [[node.material, node.tool, node.mine, node.recipe] for node in game.plan.nodes],
        [sorted(hidden) for hidden in game.hidden],
        [[u.second, u.speaker, u.text, u.move and [u.move.name, *u.move.args]] for u in game.utterances],
        [[pair.subjects, [[r.second, r.forms, r.answers] for r in pair.records]] for pair in game.pairs],
        {view: video.fingerprint for view, video in game.videos.items()},
    ]
