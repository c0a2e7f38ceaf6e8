"""One line of optimization.jsonl as a game, and back."""

import html
import re
import unicodedata
from itertools import chain
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from cpa.core.events import Move, Utterance
from cpa.core.players import PLAYERS
from cpa.environments.matching.assignment import Proposal
from cpa.environments.matching.game import MatchingGame
from cpa.environments.matching.vocabulary import ACCEPT, PAPERS, PROPOSE, REJECT, REVIEWERS, SIDE, Reviewers, grid_of
from cpa.files import limits

_Eight = Field(min_length=SIDE, max_length=SIDE)
_Table = Annotated[list[Annotated[list[Annotated[int, Field(ge=0, le=100)]], _Eight]], _Eight]
_Mask = Annotated[list[Annotated[list[bool], _Eight]], _Eight]
_Place = Annotated[int, Field(ge=0, lt=SIDE)]
_Guesses = Annotated[tuple[Annotated[str, Field(pattern="^(YES|NO)$")], ...], Field(max_length=SIDE)]
_Positive = Annotated[float, Field(gt=0, lt=1e15)]
_LINE_OF_A_PROPOSAL = re.compile(r"\s*-\s*(?P<paper>\w+):(?:.*:)?\s*(?P<reviewer>.*\S)\s*")  # "- BLEU: Ava Li"


class _Action(BaseModel):
    player: Annotated[int, Field(ge=0, le=1)]


class _Text(BaseModel):
    data: Annotated[str, Field(max_length=limits.MESSAGE_CHARACTERS)]


class _Message(_Action):
    type: Literal["message"]
    message: _Text


class _Proposal(_Action):
    type: Literal["proposal"]
    proposal_ids: Annotated[list[tuple[_Place, _Place]], _Eight]
    proposal: str | None = None  # As HTML.


class _Verdict(BaseModel):
    accept: bool


class _Response(_Action):
    type: Literal["proposal_response"]
    response: _Verdict


class _Line(BaseModel):
    """The rewards in a line are not read: they follow from the table."""

    start_time: _Positive
    table: _Table
    mask1: _Mask
    mask2: _Mask
    scale1: _Positive
    scale2: _Positive
    action_log: Annotated[
        list[Annotated[_Message | _Proposal | _Response, Field(discriminator="type")]],
        Field(max_length=limits.MESSAGES),
    ]
    # Our own keys, for the games that we write.
    simulated: bool = False
    reviewers: Annotated[Reviewers, _Eight] = REVIEWERS
    guesses: tuple[_Guesses, _Guesses] = ((), ())


def _named_rows(action: _Proposal) -> dict[int, str]:
    rows = {PAPERS[column]: row for row, column in action.proposal_ids}
    lines = map(html.unescape, re.split(r"<br\s*/?>|\n", action.proposal or ""))
    found = filter(None, map(_LINE_OF_A_PROPOSAL.fullmatch, lines))
    reviewers = {line["paper"]: unicodedata.normalize("NFC", line["reviewer"]) for line in found}
    return {row: reviewers[paper] for paper, row in rows.items() if paper in reviewers}


def _reviewers(line: _Line) -> Reviewers:
    """Only the text of a proposal names them."""
    proposals = (action for action in line.action_log if isinstance(action, _Proposal))
    named = {tuple(rows[row] for row in range(SIDE)) for rows in map(_named_rows, proposals) if len(rows) == SIDE}
    if len(named) > 1:
        raise ValueError("its proposals give a row two different reviewers")
    reviewers = named.pop() if named else line.reviewers
    if len({*reviewers, *PAPERS}) < 2 * SIDE:
        raise ValueError("two of its reviewers have one name")
    return reviewers


def _move(action: _Proposal | _Response, reviewers: Reviewers) -> Move:
    if isinstance(action, _Response):
        return Move(ACCEPT if action.response.accept else REJECT)
    columns = dict(action.proposal_ids)
    if len(columns) < SIDE or len(set(columns.values())) < SIDE:
        raise ValueError("a proposal has a reviewer or a paper twice")
    return Proposal(args=tuple(PAPERS[columns[row]] for row in range(SIDE)), reviewers=reviewers)


def _parsed(text: str) -> _Line:
    try:
        return _Line.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            raise ValueError("it is not one whole JSON object and nothing else; it may be cut off") from None
        key = ".".join(map(str, first["loc"])) or "the line"
        raise ValueError(
            f"it has no {key}" if first["type"] == "missing" else f"{key}: {first['msg'].lower()}"
        ) from None


def read_game(text: str) -> MatchingGame:
    """Raises ValueError with the cause."""
    line = _parsed(text)
    reviewers = _reviewers(line)
    utterances, messages = [], 0
    for action in line.action_log:
        if isinstance(action, _Message):
            messages += 1
            utterances.append(Utterance(messages, action.player + 1, unicodedata.normalize("NFC", action.message.data)))
        else:
            utterances.append(Utterance(messages, action.player + 1, "", _move(action, reviewers)))
    first, second = (
        frozenset(cell for cell, is_seen in zip(grid_of(reviewers), chain(*mask), strict=True) if is_seen)
        for mask in (line.mask1, line.mask2)
    )
    return MatchingGame(
        id=str(int(line.start_time * 1000)),
        duration=messages + 1,
        table=tuple(chain(*line.table)),
        seen=(first, second),
        scales=(line.scale1, line.scale2),
        utterances=tuple(utterances),
        simulated=line.simulated,
        reviewers=reviewers,
        guesses=line.guesses,
    )


def _action(said: Utterance) -> _Message | _Proposal | _Response:
    player = said.speaker - 1
    if said.move is None:
        return _Message(player=player, type="message", message=_Text(data=said.text))
    if said.move.name == PROPOSE:
        places = [(row, PAPERS.index(paper)) for row, paper in enumerate(said.move.args)]
        return _Proposal(player=player, type="proposal", proposal_ids=places)
    return _Response(player=player, type="proposal_response", response=_Verdict(accept=said.move.name == ACCEPT))


def game_line(game: MatchingGame, *, simulated: bool) -> str:
    """The game's id must be a number, as that of any game from a file is."""
    first, second = (
        [[game.sees(n, (reviewer, paper)) for paper in PAPERS] for reviewer in game.reviewers] for n in PLAYERS
    )
    line = _Line(
        start_time=(int(game.id) + 0.5) / 1000,  # The half keeps rounding from changing the id.
        table=[[game.values[reviewer, paper] for paper in PAPERS] for reviewer in game.reviewers],
        mask1=first,
        mask2=second,
        scale1=game.scales[0],
        scale2=game.scales[1],
        action_log=list(map(_action, game.utterances)),
        simulated=simulated,
        reviewers=game.reviewers,
        guesses=game.guesses,
    )
    return line.model_dump_json(exclude_defaults=True)
