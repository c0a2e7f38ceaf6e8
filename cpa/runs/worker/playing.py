"""Plays a match. Each game is noted as it ends, so a match that was stopped or killed goes on from there."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from statistics import fmean
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from cpa.agents.seats import Seat, device_for, play_out, seated
from cpa.core.game import Game
from cpa.core.stopping import stoppable
from cpa.files.workspace import write_json
from cpa.predictors.prompted.replies import keeping_replies
from cpa.predictors.seeding import borrowed_process
from cpa.runs.provenance import keep_source, keep_versions
from cpa.runs.store import LOG, PLAYED, REPLIES, SCORES, STOP, TURNS, StoredJob

Played = dict[str, Any]  # One game's id, scores and turns.

_REPORT_SECONDS = 0.5


def _played_before(entry: StoredJob) -> dict[str, Played]:
    played = {}
    for line in entry.text(PLAYED).splitlines():
        with suppress(ValueError):  # A line that was cut off.
            record = json.loads(line)
            played[record["game"]] = record
    return played


def _play(game: Game, seats: Sequence[Seat], seed: int) -> Played:
    play = seats[0].corpus.environment.rules_of_play()(game, seed)
    turns = [[*decision.turn, decision.reason] for decision in play_out(play, seats)]
    return {"game": game.id, "scores": play.scores(), "turns": turns}


def _play_all(entry: StoredJob, games: Sequence[Game], seats: Sequence[Seat], seed: int) -> list[Played]:
    played = _played_before(entry)
    reported = 0.0
    with (entry.path / PLAYED).open("a", encoding="utf-8") as file:
        for game in (game for game in games if game.id not in played):
            if time.monotonic() - reported > _REPORT_SECONDS:
                reported = time.monotonic()
                entry.append(LOG, f"Played {len(played)} of {len(games)} games.")
            played[game.id] = _play(game, seats, seed)
            # The line break comes first, in case the last attempt was killed within a line.
            print("\n" + json.dumps(played[game.id]), end="", file=file, flush=True)
    return [played[game.id] for game in games]


def play_match(job_id: str, asked_device: str, slot: int, threads: int) -> dict[str, Any]:
    """With users' code, this is called in a fresh process."""
    entry = StoredJob(job_id)
    job = entry.match()
    corpus = job.corpus.load()
    device = device_for(job.agents, asked_device, slot, partial(entry.append, LOG))
    entry.append(LOG, f"{job.name.label}, on {job.corpus.name}, with {device}")
    with (
        stoppable(entry.path / STOP),
        keeping_replies(entry.path / REPLIES) as replies,
        seated(job.agents, corpus, device) as seats,
        borrowed_process(threads),
        threadpool_limits(1, "blas"),  # So that a seed gives the same game in every worker.
    ):
        keep_source(entry, [seat.maker.cls for seat in seats], corpus.environment.name)
        began = time.perf_counter()
        played = _play_all(entry, job.games(corpus), seats, job.seed)
        seconds = time.perf_counter() - began

    scores = [record["scores"] for record in played]
    entry.write_table(SCORES, pd.DataFrame(scores).assign(game=[record["game"] for record in played]))
    write_json(entry.path / TURNS, {record["game"]: record["turns"] for record in played})
    keep_versions(entry)
    means = {name: fmean(row[name] for row in scores) for name in scores[0]}
    counts = {"games": len(scores), "finished": sum(row["finished"] for row in scores)}
    return means | counts | replies.summary() | {"seconds": seconds, "device": device}
