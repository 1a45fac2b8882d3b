"""Live views and zones.

A page asks for each picture when it has drawn the last. Nothing is queued for a slow or stalled
browser, so it costs no memory and is never shown the past.
"""

from base64 import b64encode
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from maskwatch.media.images import open_image
from maskwatch.station.camera import Camera
from maskwatch.station.feeds import BrowserFeed
from maskwatch.station.saved_zones import save_zones
from maskwatch.station.views import Person, View
from maskwatch.station.zones import Zones
from maskwatch.web.context import TheCamera, TheStation
from maskwatch.web.uploads import IMAGE_BODY, uploaded

SIDES = (320, 640, 960, 1280)
"""Few sizes, so that viewers share each encoding."""
JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}

Side = Annotated[int, Query(ge=1, description="The long side wanted; rounded up, to at most 1280.")]

router = APIRouter(prefix="/api/cameras/{number}", tags=["cameras"])


@dataclass(frozen=True)
class Picture:
    sequence: int
    jpeg: str
    """Base64."""
    people: list[Person]


@router.get("/view", response_model=Picture, responses={204: {"description": "Nothing newer."}})
async def view(camera: TheCamera, side: Side = 640, after: int = 0) -> Picture | Response:
    """The latest picture with the people in it; 503 rather than a stale one."""
    latest = _fresh_view(camera)
    if latest.sequence == after:
        return Response(status_code=204)
    jpeg = await _jpeg(latest, side)
    return Picture(latest.sequence, b64encode(jpeg).decode(), latest.people)


@router.get("/picture.jpg", response_class=Response, responses=JPEG)
async def picture(camera: TheCamera, side: Side = 1280) -> Response:
    """The latest picture."""
    return Response(await _jpeg(_fresh_view(camera), side), media_type="image/jpeg")


@router.put("/zones", status_code=204)
def set_zones(station: TheStation, camera: TheCamera, zones: Zones) -> None:
    """Apply and save polygons whose corners are fractions of the picture."""
    save_zones(station.store, camera, zones)


@router.post("/test-reminder", status_code=202)
async def test_reminder(station: TheStation, camera: TheCamera) -> None:
    """Send a reminder marked `test` to every page and outlet. It is not counted."""
    station.test_reminder(camera)


@router.post("/frames", status_code=204, openapi_extra=IMAGE_BODY)
async def add_frame(request: Request, camera: TheCamera) -> None:
    """Give the next frame to a camera whose source is `browser`."""
    feed = camera.feed
    if not isinstance(feed, BrowserFeed):
        raise HTTPException(409, "this camera's source is not the browser")
    async with uploaded(request) as content:
        await run_in_threadpool(lambda: feed.push(open_image(content)))


def _fresh_view(camera: Camera) -> View:
    latest = camera.view
    if latest is None or not latest.is_fresh or camera.feed.status != "live":
        raise HTTPException(503, "the camera has no picture")
    return latest


async def _jpeg(latest: View, side: int) -> bytes:
    return await run_in_threadpool(latest.jpeg, next((s for s in SIDES if s >= side), SIDES[-1]))
