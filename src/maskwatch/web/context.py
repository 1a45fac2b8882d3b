"""What routes are handed."""

from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request

from maskwatch.station.camera import Camera
from maskwatch.station.station import Station


async def _station(request: Request) -> Station:
    station: Station = request.app.state.station
    return station


async def _camera(
    request: Request, number: Annotated[int, Path(description="Its place in the list, from 1.")]
) -> Camera:
    cameras = (await _station(request)).cameras
    if not 1 <= number <= len(cameras):
        raise HTTPException(404, f"there is no camera {number}")
    return cameras[number - 1]


TheStation = Annotated[Station, Depends(_station)]
TheCamera = Annotated[Camera, Depends(_camera)]
