"""The participants' server. It has these routes alone, and none leads to the dashboard or the workspace."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from cpa.core.errors import CpaError
from cpa.core.hashing import digest
from cpa.core.turns import Unreadable
from cpa.files.workspace import WEB
from cpa.people import database, moves, participants
from cpa.people.hosting import PRESENT_SECONDS, Host
from cpa.people.participants import Design, Participant, Refused
from cpa.people.sittings import Gone
from cpa.report.viewer.picture_data import Json

PARTICIPANTS_RATE = parse("100 per 10 seconds")
STRANGERS_RATE = parse("1000 per minute")  # From one address, behind which a whole class may sit.
LARGEST_REQUEST = 16_384  # Bytes.
_HELD_SECONDS = 15  # Proxies cut a request that stays silent for much longer.
_ID = re.compile(r"[\w.@+-]{1,64}")
_TOKEN = re.compile(r"Bearer ([0-9a-f]{32})")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:",
    "Referrer-Policy": "no-referrer",  # The address holds the participant's id.
    "X-Content-Type-Options": "nosniff",
}


class _TooMany(CpaError):
    pass


_STATUSES: dict[type[CpaError], int] = {Refused: 403, moves.Outdated: 409, Gone: 409, Unreadable: 422, _TooMany: 429}
Handler = Callable[[Request, Participant | None], Awaitable[Json]]


def _token(request: Request) -> str:
    given = _TOKEN.fullmatch(request.headers.get("Authorization", ""))
    return given[1] if given else ""


def _outside_id(request: Request) -> str:
    given = request.query_params.get("participant", "").strip()
    if not _ID.fullmatch(given):
        raise Refused("This link lacks your participant id. Open the whole link that you were sent.")
    return given


def _known(participant: Participant | None) -> Participant:
    if participant is None:
        raise Refused("You have not joined this study in this browser. Open the link that you were sent.")
    return participant


def _seat(participant: Participant | None) -> tuple[str, int]:
    seated = _known(participant)
    if seated.game is None or seated.player is None:
        raise moves.Outdated
    return seated.game, seated.player


class _Site:
    """Its handlers write to the record within the event loop, so no two of them interleave."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.host = Host(design)
        self.limiter = FixedWindowRateLimiter(MemoryStorage())

    def _participant(self, request: Request) -> Participant | None:
        return participants.holding(self.design.name, _token(request))

    def _require_patience(self, request: Request, participant: Participant | None) -> None:
        address = request.client.host if request.client else ""
        rate, key = (PARTICIPANTS_RATE, participant.pseudonym) if participant else (STRANGERS_RATE, address)
        if not self.limiter.hit(rate, key):
            raise _TooMany(f"That was too quick: the limit is {rate}. Wait a moment.")

    def route(self, handler: Handler, method: str) -> Route:
        async def answer(request: Request) -> Response:
            try:
                participant = self._participant(request)
                self._require_patience(request, participant)
                return JSONResponse(await handler(request, participant), headers=_HEADERS)
            except ValidationError:
                problem, status = "That is no move of this game.", 400
            except tuple(_STATUSES) as error:
                problem, status = str(error), _STATUSES[type(error)]
            except (CpaError, OSError) as error:
                self.host.note_fault(error)  # Its text names the researcher's files.
                problem, status = "The server could not store that just now. Nothing before it is lost.", 503
            return JSONResponse({"error": problem}, status, _HEADERS)

        return Route(f"/{handler.__name__}", answer, methods=[method])

    async def state(self, request: Request, participant: Participant | None) -> Json:
        """It waits for news if the browser has `seen` this state."""
        if participant is None:
            with database.reading() as db:
                participants.require_room(db, self.design, _outside_id(request))
            return {"stage": "consent", "text": self.design.consent}
        stage = self.host.stage(participant)
        if digest(stage) == request.query_params.get("seen"):
            await self.host.news(participant, PRESENT_SECONDS / 2 if stage["stage"] == "waiting" else _HELD_SECONDS)
            participant = _known(self._participant(request))
            stage = self.host.stage(participant)
        return stage | {"seen": digest(stage), "secondsLeft": self.host.seconds_left(participant)}

    async def consent(self, request: Request, participant: Participant | None) -> Json:
        if not _token(request):
            raise Refused("This browser sent no key. Reload the page.")
        if participant is None:
            participants.consent(self.design, _outside_id(request), _token(request))
        return {}

    async def ready(self, request: Request, participant: Participant | None) -> Json:
        self.host.assign(_known(participant))
        return {}

    async def move(self, request: Request, participant: Participant | None) -> Json:
        game, player = _seat(participant)
        moves.make(game, player, moves.Move.model_validate_json(await request.body()))
        self.host.changed(game)
        return {}

    async def leave(self, request: Request, participant: Participant | None) -> Json:
        game, player = _seat(participant)
        moves.leave(game, player)
        self.host.changed(game)
        return {}


async def _page(request: Request) -> Response:
    return FileResponse(WEB / "play" / "index.html", headers=_HEADERS)


def application(design: Design) -> Starlette:
    site = _Site(design)

    @asynccontextmanager
    async def running(app: Starlette) -> AsyncIterator[None]:
        clock = asyncio.create_task(site.host.run())
        yield
        clock.cancel()

    routes = [
        Route("/", _page),
        site.route(site.state, "GET"),
        *(site.route(handler, "POST") for handler in (site.consent, site.ready, site.move, site.leave)),
        *(Mount(f"/web/{name}", StaticFiles(directory=WEB / name)) for name in ("play", "viewer")),
    ]
    return Starlette(routes=routes, lifespan=running, max_body_size=LARGEST_REQUEST)
