"""The routes, put together behind the guard."""

import asyncio
import mimetypes

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from maskwatch import __version__
from maskwatch.errors import MaskwatchError
from maskwatch.station.station import Station
from maskwatch.station.store import StoreError
from maskwatch.web import cameras, records, status, uploads
from maskwatch.web.access import STATIC, Guard


def create_app(station: Station) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(title="maskwatch", version=__version__, docs_url=None, redoc_url=None)
    app.state.station = station
    app.state.uploads = asyncio.Semaphore(station.workers)
    app.state.broadcast = status.Broadcast()
    station.recorder.listeners.insert(0, app.state.broadcast)

    for routes in (cameras, uploads, records, status):
        app.include_router(routes.router)
    app.add_api_route("/", lambda: FileResponse(STATIC / "index.html"), include_in_schema=False)
    app.add_api_route(
        "/kiosk", lambda: FileResponse(STATIC / "kiosk.html"), include_in_schema=False
    )
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry may say text/plain
    app.mount("/static", StaticFiles(directory=STATIC))

    app.add_exception_handler(MaskwatchError, _explain)
    limit = station.settings.web.max_upload_mb << 20
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=limit)
    app.add_middleware(Guard, settings=station.settings.web)
    return app


async def _explain(_: Request, error: Exception) -> JSONResponse:
    detail = str(error).replace("<bytes>", "the upload")
    return JSONResponse({"detail": detail}, 503 if isinstance(error, StoreError) else 400)
