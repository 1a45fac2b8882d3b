"""What the station is, how it is doing, and what is happening now."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from maskwatch import __version__
from maskwatch.station.camera import Camera
from maskwatch.station.events import Event
from maskwatch.station.feeds import BrowserFeed
from maskwatch.station.health import Health, health_of
from maskwatch.station.settings import Wording
from maskwatch.station.station import Station
from maskwatch.station.zones import Polygon
from maskwatch.web import metrics
from maskwatch.web.access import Role, tokens_of
from maskwatch.web.context import TheStation

HEARTBEAT = 1.0
BACKLOG = 100

router = APIRouter(tags=["station"])


@dataclass(frozen=True)
class CameraDescription:
    number: int
    name: str
    is_browser: bool
    zones: tuple[Polygon, ...]
    ignore: tuple[Polygon, ...]


@dataclass(frozen=True)
class Description:
    name: str
    version: str
    model: str
    words: Wording
    sound: str
    cameras: list[CameraDescription]
    role: Role
    kiosk_token: str | None
    """Given only to the operator."""


@router.get("/api/station")
async def describe(request: Request, station: TheStation) -> Description:
    """Cameras, zones and the words that pages show."""
    settings = station.settings
    return Description(
        name=settings.name,
        version=__version__,
        model=station.eyes.detector.info.name,
        words=settings.words,
        sound=settings.sound.page,
        cameras=[_described(number, camera) for number, camera in enumerate(station.cameras, 1)],
        role=request.scope["role"],
        kiosk_token=tokens_of(settings.web).get("kiosk") if _is_operator(request) else None,
    )


def _described(number: int, camera: Camera) -> CameraDescription:
    zones, is_browser = camera.checkpoint.zones, isinstance(camera.feed, BrowserFeed)
    return CameraDescription(number, camera.name, is_browser, zones.zones, zones.ignore)


@router.get("/api/health", responses={503: {"model": Health, "description": "See `problems`."}})
async def health(station: TheStation, response: Response) -> Health:
    """200 while every camera, outlet and the database works; otherwise 503, and why."""
    report = health_of(station)
    response.status_code = 200 if report.ok else 503
    return report


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def prometheus(station: TheStation) -> Response:
    """Prometheus metrics."""
    return Response(metrics.exposition(health_of(station)), media_type=metrics.MEDIA_TYPE)


@router.get("/api/sound", response_class=Response, responses={200: {"content": {"audio/wav": {}}}})
async def sound(station: TheStation) -> Response:
    """The reminder's sound."""
    return Response(station.sound, media_type="audio/wav")


@router.get(
    "/api/stream", response_class=Response, responses={200: {"content": {"text/event-stream": {}}}}
)
async def stream(request: Request, station: TheStation, audible: bool = False) -> Response:
    """Server-sent events: each `reminder` and `passage`, and a `status` every second.

    `audible` says that this listener sounds the reminders, so that the host need not.
    """
    messages = _messages(request, station, audible)
    return StreamingResponse(messages, 200, {"X-Accel-Buffering": "no"}, "text/event-stream")


class Broadcast:
    """Hands events from the station's thread to listeners. One that stalls misses some."""

    def __init__(self) -> None:
        self.inboxes: dict[asyncio.Queue[Event], asyncio.AbstractEventLoop] = {}
        self.is_closing = False

    def __call__(self, event: Event) -> None:
        for inbox, loop in self.inboxes.copy().items():
            if not self.is_closing:
                loop.call_soon_threadsafe(_post, inbox, event)


def _post(inbox: asyncio.Queue[Event], event: Event) -> None:
    if inbox.full():
        inbox.get_nowait()
    inbox.put_nowait(event)


async def _messages(request: Request, station: Station, audible: bool) -> AsyncIterator[str]:
    broadcast: Broadcast = request.app.state.broadcast
    inbox: asyncio.Queue[Event] = asyncio.Queue(BACKLOG)
    broadcast.inboxes[inbox] = asyncio.get_running_loop()
    try:
        yield "retry: 1000\n\n"
        while not broadcast.is_closing:
            if audible and station.speaker:
                station.speaker.leave_to_page(until=time.monotonic() + 2 * HEARTBEAT)
            yield _message("status", _status(station, _is_operator(request)))
            next_beat = time.monotonic() + HEARTBEAT
            while (left := next_beat - time.monotonic()) > 0:
                try:
                    event = await asyncio.wait_for(inbox.get(), left)
                except TimeoutError:
                    break
                yield _message(event.kind, event.to_dict())
    finally:
        del broadcast.inboxes[inbox]


def _status(station: Station, is_operator: bool) -> dict[str, Any]:
    status = {"started": station.started, "today": date.today().isoformat()}
    return status | asdict(health_of(station)) if is_operator else status


def _message(kind: str, data: dict[str, Any]) -> str:
    return f"event: {kind}\ndata: {json.dumps(data)}\n\n"


def _is_operator(request: Request) -> bool:
    return bool(request.scope["role"] == "operator")
