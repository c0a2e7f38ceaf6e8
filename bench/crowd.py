"""How soon a message reaches the partner, with a hundred participants at once."""

import asyncio
import json
import random
import secrets
import time
from contextlib import suppress
from pathlib import Path
from statistics import quantiles
from typing import Any
from urllib.parse import urlsplit

from bench.server import HOST, serving

PARTICIPANTS = 100
_TURNS = 16  # Of each game.
_TYPING_SECONDS = (1.0, 3.0)  # Several times as fast as people.
_MESSAGE = "I know how to make gold, but not blue wool. What do you see?"


class _Participant:
    def __init__(self, port: int, name: str) -> None:
        self.port, self.name, self.token = port, name, secrets.token_hex(16)

    async def ask(self, route: str, body: object = None, seen: str = "") -> Any:
        """By hand, since a client library would take more of the two cores than the server does."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        content = "" if body is None else json.dumps(body)
        head = f"{'POST' if content else 'GET'} /{route}?participant={self.name}&seen={seen} HTTP/1.0"
        writer.write(
            f"{head}\r\nAuthorization: Bearer {self.token}\r\nContent-Length: {len(content)}\r\n\r\n{content}".encode()
        )
        answer = await reader.read()
        writer.close()
        return json.loads(answer.partition(b"\r\n\r\n")[2])

    async def play(self, sent: dict[tuple[str, int], float], delays: list[float]) -> None:
        await self.ask("consent", {})
        await self.ask("ready", {})
        stage = await self.ask("state")
        while stage["stage"] != "done":
            if screen := stage.get("screen"):
                await self._react(screen, sent, delays)
            stage = await self.ask("state", seen=stage["seen"])

    async def _react(self, screen: Any, sent: dict[tuple[str, int], float], delays: list[float]) -> None:
        game, turn = screen["game"], screen["turn"]
        if screen["chat"] and screen["chat"][-1]["speaker"] != screen["player"]:
            with suppress(KeyError):  # It was an agent's, or has been counted.
                delays.append(time.perf_counter() - sent.pop((game, turn)))
        if not screen["isAwaited"]:
            return
        await asyncio.sleep(random.uniform(*_TYPING_SECONDS))
        if screen["questions"]:
            await self.ask("move", {"turn": turn, "answers": [asked["choices"][0][0] for asked in screen["questions"]]})
        elif turn >= _TURNS:
            await self.ask("leave", {})
        else:
            sent[game, turn + 1] = time.perf_counter()
            await self.ask("move", {"turn": turn, "say": _MESSAGE})


async def _delays(port: int) -> list[float]:
    sent: dict[tuple[str, int], float] = {}
    delays: list[float] = []
    await asyncio.gather(*(_Participant(port, f"p{number}").play(sent, delays) for number in range(PARTICIPANTS)))
    return delays


def measure(scratch: Path) -> dict[str, float]:
    """Half of them play each other, and half an agent. 19 messages in 20 are quicker than the figure."""
    with serving([*HOST, "--partner", "person,belief", "--wait", "10"], scratch) as (address, _):
        return {"message_seconds": quantiles(asyncio.run(_delays(urlsplit(address).port or 0)), n=20)[-1]}
