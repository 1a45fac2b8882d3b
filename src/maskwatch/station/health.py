"""How a station is doing, and in words, what is wrong with it."""

import time
from dataclasses import dataclass

from maskwatch.media.live_feed import Status
from maskwatch.station.camera import Camera
from maskwatch.station.outlets.outlet import Outlet
from maskwatch.station.station import Station


@dataclass(frozen=True)
class CameraHealth:
    name: str
    status: Status
    problem: str | None
    width: int | None
    height: int | None
    frames_per_second: float
    lag_seconds: float
    frames_received: int
    frames_examined: int
    network_runs: int
    dropouts: int
    reminders: int
    passages: int


@dataclass(frozen=True)
class OutletHealth:
    name: str
    problem: str | None
    waiting: int
    delivered: int
    retries: int
    dropped: int


@dataclass(frozen=True)
class DatabaseHealth:
    problem: str | None
    waiting: int
    dropped: int


@dataclass(frozen=True)
class Health:
    ok: bool
    problems: list[str]
    uptime_seconds: float
    cameras: list[CameraHealth]
    outlets: list[OutletHealth]
    database: DatabaseHealth


def health_of(station: Station) -> Health:
    cameras = [camera_health(camera) for camera in station.cameras]
    recorder = station.recorder
    database = DatabaseHealth(recorder.problem, len(recorder.unsaved), recorder.dropped)
    needed = [outlet for outlet in station.outlets if not outlet.is_optional]
    problems = [_named(c.name, p) for c in cameras if (p := c.problem)]
    problems += [f"{outlet.name}: {outlet.problem}" for outlet in needed if outlet.problem]
    problems += [f"events are not being saved: {database.problem}"] if database.problem else []
    outlets = [_outlet_health(outlet) for outlet in station.outlets]
    uptime = round(time.monotonic() - station.started, 1)
    return Health(not problems, problems, uptime, cameras, outlets, database)


def camera_health(camera: Camera) -> CameraHealth:
    feed, tally, view = camera.feed, camera.tally, camera.view
    status, problem = feed.status, feed.problem or camera.problem
    # A stuck driver may never return to say so.
    if status == "live" and view and not view.is_fresh:
        status, problem = "down", problem or "no new picture"
    return CameraHealth(
        camera.name,
        status,
        problem,
        view.frame.width if view else None,
        view.frame.height if view else None,
        round(camera.frame_rate, 1),
        round(tally.lag, 3),
        feed.received,
        tally.examined,
        tally.network_runs,
        feed.dropouts,
        tally.reminders,
        tally.passages,
    )


def _outlet_health(outlet: Outlet) -> OutletHealth:
    counts = (len(outlet.waiting), outlet.delivered, outlet.retries, outlet.dropped)
    return OutletHealth(outlet.name, outlet.problem, *counts)


def _named(camera: str, problem: str) -> str:
    """A problem starts with its source, after which a camera may be named already."""
    return problem if problem.split("://")[-1].startswith(f"{camera}: ") else f"{camera}: {problem}"
