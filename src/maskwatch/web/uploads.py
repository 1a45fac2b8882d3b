"""Taking in a photo, in memory only, and detection over HTTP."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from fastapi import APIRouter, HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from maskwatch.media.images import open_image
from maskwatch.web.context import TheStation

UPLOAD_TIMEOUT = 30.0

_BINARY = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {"file": _BINARY}, "required": ["file"]}
_CONTENT = {"image/*": {"schema": _BINARY}, "multipart/form-data": {"schema": _FORM}}
IMAGE_BODY = {"requestBody": {"required": True, "content": _CONTENT}}

router = APIRouter(prefix="/api", tags=["detection"])


@dataclass(frozen=True)
class Face:
    xyxy: list[float]
    confidence: float
    label: str


@dataclass(frozen=True)
class Faces:
    width: int
    height: int
    faces: list[Face]


@router.post("/detect", openapi_extra=IMAGE_BODY)
async def detect(request: Request, station: TheStation) -> Faces:
    """The faces in a photo, sent as the body or as a form's one file. Nothing is kept."""

    def examine(content: bytes) -> Faces:
        photo = open_image(content)
        found = station.eyes.detector(photo).to_list()
        return Faces(photo.width, photo.height, [Face(**face) for face in found])

    async with uploaded(request) as content:
        return await run_in_threadpool(examine, content)


class _InMemoryParser(MultiPartParser):
    spool_max_size = sys.maxsize  # no picture touches the disk; the body's limit bounds it


@asynccontextmanager
async def uploaded(request: Request) -> AsyncIterator[bytes]:
    """The photo's bytes. Only a few are held at once; other senders wait their turn."""
    async with request.app.state.uploads:
        try:
            async with asyncio.timeout(UPLOAD_TIMEOUT):
                content = await _content(request)
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408, "the upload did not finish") from None
        except MultiPartException as error:
            raise HTTPException(400, error.message) from None
        yield content


async def _content(request: Request) -> bytes:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return await request.body()
    form = await _InMemoryParser(request.headers, request.stream(), max_files=1).parse()
    for value in form.values():
        if isinstance(value, UploadFile):
            return await value.read()
    raise HTTPException(400, "the form holds no file")
