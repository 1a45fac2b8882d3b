"""Events and statistics from the database."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Response

from maskwatch.station import history
from maskwatch.station.history import Counts, Selection
from maskwatch.station.reports import as_records, csv_text
from maskwatch.station.settings import EventKind
from maskwatch.web.cameras import JPEG
from maskwatch.web.context import TheStation

_LARGEST_NUMBER = 2**63 - 1
_TIME = "A local day or time in ISO 8601, `today` or `yesterday`."

router = APIRouter(prefix="/api", tags=["records"])


@dataclass(frozen=True)
class StoredEvent:
    number: int
    id: str
    event: EventKind
    camera: str
    track: int
    time: float
    at: str
    label: str
    reminded: bool
    has_picture: bool


async def _selection(
    since: Annotated[str | None, Query(description=_TIME)] = None,
    until: Annotated[str | None, Query(description=f"{_TIME} A day is included.")] = None,
    camera: Annotated[str | None, Query(description="A camera's name.")] = None,
) -> Selection:
    return Selection.parse(since, until, camera)


Selected = Annotated[Selection, Depends(_selection)]


@router.get("/events", response_model=list[StoredEvent])
def events(
    station: TheStation,
    selection: Selected,
    event: EventKind | None = None,
    before: Annotated[
        int | None, Query(ge=0, le=_LARGEST_NUMBER, description="The last page's last `number`.")
    ] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> Any:
    """Reminders and passages, newest first."""
    return history.recent_events(station.store, selection, event, before, limit)


@router.get("/events/{number}/picture.jpg", response_class=Response, responses=JPEG)
def event_picture(
    station: TheStation, number: Annotated[int, Path(ge=0, le=_LARGEST_NUMBER)]
) -> Response:
    """A reminder's picture, if `storage.keep_pictures` was on."""
    if jpeg := history.picture(station.store, number):
        return Response(jpeg, media_type="image/jpeg")
    raise HTTPException(404, "no picture was kept for this event")


@router.get(
    "/statistics", response_model=list[Counts], responses={200: {"content": {"text/csv": {}}}}
)
def statistics(
    station: TheStation,
    selection: Selected,
    by: Annotated[
        list[str] | None, Query(description="`hour`, `day`, `camera`; with none, one total.")
    ] = None,
    form: Annotated[Literal["json", "csv"], Query(alias="format")] = "json",
) -> list[Counts] | Response:
    """Counts and compliance, in the station's local time."""
    rows = history.counts(station.store, by or (), selection)
    if form == "json":
        return rows
    download = {"Content-Disposition": 'attachment; filename="maskwatch.csv"'}
    return Response(csv_text(*as_records(rows, by or ())), 200, download, "text/csv")
