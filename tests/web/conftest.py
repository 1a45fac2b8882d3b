from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import httpx
import pytest

from maskwatch.station.eyes import Eyes
from maskwatch.station.settings import DetectorSettings, Settings
from maskwatch.station.station import Station
from maskwatch.web.server import Server


@dataclass
class Site:
    station: Station
    url: str
    http: httpx.Client
    web: ExitStack
    """Close it to take the server away."""


@pytest.fixture(scope="session")
def eyes():
    return Eyes(DetectorSettings())


@pytest.fixture(scope="session")
def site_at(eyes):
    """Run a station and its server, on a free port. By default its camera is the browser's."""

    @contextmanager
    def run(folder, web=(), eyes=eyes, **more):
        settings = Settings(web={"port": 0, **dict(web)}, **{"sound": {"host": "off"}} | more)
        server = Server(settings.web)
        with (
            Station(settings, folder / "events.db", eyes=eyes) as station,
            ExitStack() as stack,
            httpx.Client(base_url=server.url, timeout=60, trust_env=False) as http,
        ):
            stack.enter_context(server.serving(station))
            yield Site(station, server.url, http, stack)

    return run
