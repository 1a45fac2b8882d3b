"""Listening on a port, on a thread of its own."""

import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from maskwatch.errors import SettingsError, cause
from maskwatch.station.settings import WebSettings
from maskwatch.station.station import Station
from maskwatch.web.access import tokens_of
from maskwatch.web.app import create_app

MOST_CONNECTIONS = 500


class Server:
    """Checks its settings and takes its port at once, so that a mistake stops the start."""

    def __init__(self, settings: WebSettings) -> None:
        tokens_of(settings)
        _check_tls(settings)
        self._settings = settings
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        try:
            self._socket = socket.create_server((settings.host, settings.port), family=family)
        except (OSError, TypeError) as error:
            reason = cause(error).partition(" (while")[0]
            place = f"{settings.host} port {settings.port}"
            raise SettingsError(
                f"cannot listen on {place}: {reason}; see --host and --port"
            ) from None
        # Accepted sockets inherit this. Without it, each answer's body waits 40 ms for an ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    @property
    def url(self) -> str:
        host, port = self._socket.getsockname()[:2]
        host = socket.gethostname() if host in ("0.0.0.0", "::") else host
        scheme = "https" if self._settings.tls_certificate else "http"
        return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/"

    @contextmanager
    def serving(self, station: Station) -> Iterator[None]:
        app = create_app(station)
        config = uvicorn.Config(
            app,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,  # an address may hold a token
            server_header=False,
            limit_concurrency=MOST_CONNECTIONS,
            timeout_graceful_shutdown=2,
            ssl_certfile=self._settings.tls_certificate,
            ssl_keyfile=self._settings.tls_key,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[self._socket]], name="web", daemon=True)
        thread.start()
        try:
            yield
        finally:
            app.state.broadcast.is_closing = server.should_exit = True
            thread.join(5)


def _check_tls(settings: WebSettings) -> None:
    if settings.tls_certificate is None:
        if settings.tls_key:
            raise SettingsError("web.tls_certificate: is required with web.tls_key")
        return
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(settings.tls_certificate, settings.tls_key, password="")
    except OSError as error:
        raise SettingsError(f"web.tls_certificate, web.tls_key: {cause(error)}") from None
