"""Runs a study: seats those who wait, lets agents move, and ends games that someone has left.

All that matters is in the record. This holds only clocks and signals, so a server that is started again goes on.
"""

import asyncio
import logging
import multiprocessing
import os
import random
import signal
import threading
import time
from collections import defaultdict
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress

import psutil
from threadpoolctl import threadpool_limits

from cpa.core.errors import CpaError
from cpa.people import database, moves, participants, partners, sittings
from cpa.people.participants import Design, Participant
from cpa.people.screen import screen
from cpa.people.sittings import PERSON, Gone, Sitting
from cpa.plugins.process import end_with
from cpa.report.viewer.picture_data import Json

WAITING_ROOM = ""  # In place of a game's id.
PRESENT_SECONDS = 5.0  # Whoever waits asks for news more often than this.
_SWEEP_SECONDS = 0.5
_RETRY_SECONDS = 3
# In seconds. An instant reply, or no wait at all, would tell a participant their condition.
_AGENTS_PAUSE = (1.0, 3.0)
_LEAST_WAIT = (2.0, 8.0)
_SLOW_AGENTS_AT_ONCE = 4

log = logging.getLogger("cpa.host")


def _start_agents_process(server: int) -> None:
    """People's messages go first."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if psutil.WINDOWS else 5)
    threadpool_limits(1)
    threading.Thread(target=end_with, args=(server,), daemon=True).start()


def _ending(sitting: Sitting, player: int) -> str:
    if sitting.play.is_over:
        return "You finished the game." if sitting.play.is_finished else "The turns have run out."
    if player in sitting.left_by:
        return "You left the game, or were away for too long."
    return "Your partner has left, so the game has ended."


class Host:
    def __init__(self, design: Design) -> None:
        self.design = design
        self._agents = self._new_agents_processes()
        self._signals: dict[str, asyncio.Event] = defaultdict(asyncio.Event)  # By game.
        self._seen: dict[str, float] = {}  # When each one who waits last asked for news.
        self._seated_at: dict[str, float] = {}  # Until then they see the waiting room, whatever their condition.
        self._moved: dict[str, float] = {}  # When each game under way last moved on.
        self._thinking: dict[str, asyncio.Task[None]] = {}  # By game.
        self._resumed = time.time()  # The time in which nothing could be stored counts against nobody.

    def _new_agents_processes(self) -> ProcessPoolExecutor:
        are_slow = any(agent and agent.needs_own_process for agent in self.design.partners.values())
        context = multiprocessing.get_context("spawn")
        return ProcessPoolExecutor(
            _SLOW_AGENTS_AT_ONCE if are_slow else 1, context, _start_agents_process, (os.getpid(),)
        )

    async def run(self) -> None:
        for sitting in sittings.of_study(self.design.name):
            if sitting.awaited:
                self.changed(sitting.id)
        try:
            while True:
                await asyncio.sleep(_SWEEP_SECONDS)
                try:
                    self._sweep()
                except (CpaError, OSError) as error:
                    self.note_fault(error)
        finally:
            self._agents.shutdown(wait=False, cancel_futures=True)

    def note_fault(self, error: Exception) -> None:
        log.error("%s", error)
        self._resumed = time.time()

    @property
    def _present(self) -> set[str]:
        return {pseudonym for pseudonym, seen in self._seen.items() if time.time() - seen < PRESENT_SECONDS}

    def _deadline(self, since: float, seconds: float) -> float:
        return max(since, self._resumed) + seconds

    def _sweep(self) -> None:
        with database.reading() as db:
            waiting = participants.waiting(db, self.design)
        wait = self.design.wait_seconds
        overdue = [each for each in waiting if time.time() > self._deadline(each.queued or 0, wait)]
        if overdue or len(self._present & {each.pseudonym for each in waiting}) > 1:
            with database.writing() as db:
                for participant in overdue:
                    participants.dismiss(db, participant, participants.NO_PARTNER)
                games = participants.pair_up(db, self.design, self._present)
            self.changed(WAITING_ROOM, *games)
        for game, moved in list(self._moved.items()):
            if time.time() > self._deadline(moved, self.design.move_seconds):
                with suppress(Gone):
                    if awaited := sittings.load(game).awaited:
                        moves.leave(game, *awaited)
                self.changed(game)
                del self._moved[game]

    def changed(self, *games: str) -> None:
        """Wakes whoever waits for news of these, and lets their agents move."""
        for game in games:
            self._signals.pop(game, asyncio.Event()).set()
            if game != WAITING_ROOM:
                self._moved[game] = time.time()
                if game not in self._thinking and any(self.design.partners.values()):
                    self._thinking[game] = asyncio.create_task(self._let_the_agent_move(game))

    async def _let_the_agent_move(self, game: str) -> None:
        try:
            while (sitting := sittings.load(game)).agents_side in sitting.awaited:
                if PERSON in self.design.partners:
                    await asyncio.sleep(random.uniform(*_AGENTS_PAUSE))
                await self._try_to_reply(game)
        except Gone:
            pass
        except CpaError as error:
            self.note_fault(error)
        finally:
            del self._thinking[game]

    async def _try_to_reply(self, game: str) -> None:
        """If the agent keeps failing, the game ends as it does when a person stays away."""
        try:
            await asyncio.wrap_future(self._agents.submit(partners.reply, game))
        except Exception as error:
            log.error("The agent could not move, and will try again: %s", error)
            if isinstance(error, BrokenExecutor):
                self._agents = self._new_agents_processes()
            if isinstance(error, database.RecordError):
                self._resumed = time.time()
            await asyncio.sleep(_RETRY_SECONDS)
        else:
            self.changed(game)

    def assign(self, participant: Participant) -> None:
        self.changed(WAITING_ROOM, *participants.assign(self.design, participant, self._present))
        self._seen[participant.pseudonym] = time.time()
        if PERSON in self.design.partners and len(self.design.partners) > 1:
            self._seated_at[participant.pseudonym] = time.time() + random.uniform(*_LEAST_WAIT)

    async def news(self, participant: Participant, seconds: float) -> None:
        """Returns when their screen may have changed, or after so long."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._signals[participant.game or WAITING_ROOM].wait(), seconds)

    def _is_held_back(self, participant: Participant) -> bool:
        return time.time() < self._seated_at.get(participant.pseudonym, 0)

    def seconds_left(self, participant: Participant) -> float | None:
        """Of their wait for a partner, or of the move that their game awaits."""
        if participant.is_waiting or self._is_held_back(participant):
            return self._deadline(participant.queued or 0, self.design.wait_seconds) - time.time()
        moved = self._moved.get(participant.game or WAITING_ROOM)
        return moved and self._deadline(moved, self.design.move_seconds) - time.time()

    def stage(self, participant: Participant) -> Json:
        """All that their browser is sent. cpa/web/play/types.js describes it."""
        if participant.condition is None:
            return {"stage": "instructions", "text": self.design.instructions}
        if participant.is_waiting:
            self._seen[participant.pseudonym] = time.time()
            return {"stage": "waiting"}
        if participant.game is None or participant.player is None:
            return {
                "stage": "done",
                "text": f"There is no game for you: {participant.dismissed}.",
                "code": participant.code,
            }
        if self._is_held_back(participant):
            return {"stage": "waiting"}
        sitting = sittings.load(participant.game)
        if sitting.has_ended_for(participant.player):
            return {"stage": "done", "text": _ending(sitting, participant.player), "code": participant.code}
        return {"stage": "game", "screen": screen(sitting, participant.player)}
