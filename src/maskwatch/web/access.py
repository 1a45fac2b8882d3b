"""Who may ask for what. Every request passes through here, whatever its path or protocol."""

import hmac
import ipaddress
import socket
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import FileResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from maskwatch.errors import SettingsError
from maskwatch.station.settings import WebSettings

Role = Literal["operator", "kiosk"]

STATIC = Path(__file__).parent / "static"
PAGES = ("/", "/kiosk")
PUBLIC = ("/static/base.css", "/static/icon.svg")
"""What the page that asks for the token needs."""
FOR_KIOSKS = (
    "/kiosk",
    "/static/*",
    "/api/station",
    "/api/stream",
    "/api/sound",
    "/api/cameras/*/view",
)

SAFETY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",  # so that no picture lands on a viewer's disk
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def tokens_of(settings: WebSettings) -> dict[Role, str]:
    """Empty if none is needed. Raises SettingsError if one is needed and there is none."""
    if settings.token is None:
        if not is_loopback(settings.host) or settings.allowed_hosts or settings.kiosk_token:
            raise SettingsError(
                "web.token: is required to serve other machines; set it or MASKWATCH_TOKEN to the "
                'output of: python -c "import secrets; print(secrets.token_urlsafe())"'
            )
        return {}
    if settings.kiosk_token == settings.token:
        raise SettingsError("web.kiosk_token: must differ from web.token")
    token = settings.token.get_secret_value()
    derived = hmac.digest(token.encode(), b"kiosk", "sha256")[:16].hex()
    kiosk = settings.kiosk_token.get_secret_value() if settings.kiosk_token else derived
    return {"operator": token, "kiosk": kiosk}


class Guard:
    def __init__(self, app: ASGIApp, settings: WebSettings) -> None:
        self._app = app
        self._tokens = tokens_of(settings)
        own = socket.gethostname()
        names = (own, f"{own}.local", settings.host, *settings.allowed_hosts)
        self._names = {name.lower() for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SAFETY_HEADERS)
            await send(message)

        if scope["type"] != "http":  # video and events are plain HTTP; no socket is served
            return await send({"type": "websocket.close"})
        request = HTTPConnection(scope)
        refusal = self._check_sender(request) or self._check_token(request)
        return await (refusal or self._app)(scope, receive, send_safely)

    def _check_sender(self, request: HTTPConnection) -> Response | None:
        """Keeps other sites' pages out, even one whose name has been pointed at this machine."""
        headers = request.headers
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            return _refusal(421, "this Host is not the station's; add it to web.allowed_hosts")
        if not self._tokens and ("x-forwarded-for" in headers or "forwarded" in headers):
            return _refusal(403, "web.token is required behind a proxy")
        if headers.get("origin", f"://{host}").lower().partition("://")[2] != host:
            return _refusal(403, "requests from another Origin are refused")
        is_link = headers.get("sec-fetch-dest") == "document" and request.scope["path"] in PAGES
        if headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link:
            return _refusal(403, "requests from another site are refused")
        return None

    def _is_ours(self, host: str) -> bool:
        name = ""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if is_loopback(name) or not self._tokens:
                return is_loopback(name)
            return ipaddress.ip_address(name) is not None  # only a name can be rebound
        except ValueError:
            return name in self._names

    def _check_token(self, request: HTTPConnection) -> Response | None:
        path, is_get = request.scope["path"], request.scope["method"] == "GET"
        role: Role | None = "operator"
        if self._tokens and path not in PUBLIC:
            in_url = request.query_params.get("token", "").strip()
            if path in PAGES and (role := self._role(in_url)):
                return self._sign_in(request, role)
            bearer = request.headers.get("authorization", "").partition(" ")[2]
            cookies = (request.cookies.get(_cookie(request, r), "") for r in self._tokens)
            role = self._role(in_url, bearer, *cookies)
        request.scope["role"] = role
        if role == "operator" or (
            role and is_get and any(fnmatchcase(path, p) for p in FOR_KIOSKS)
        ):
            return None
        status, challenge = 403 if role else 401, {"WWW-Authenticate": "Bearer"}
        if path in PAGES:
            return FileResponse(STATIC / "sign-in.html", status, challenge)
        detail = "this token only shows the kiosk" if role else "this needs the station's token"
        return JSONResponse({"detail": detail}, status, challenge)

    def _role(self, *offered: str) -> Role | None:
        for role, token in self._tokens.items():
            if any(hmac.compare_digest(text.encode(), token.encode()) for text in offered):
                return role
        return None

    def _sign_in(self, request: HTTPConnection, role: Role) -> Response:
        """Move the token out of the address bar, into a cookie that scripts cannot read."""
        query = urlencode([item for item in request.query_params.items() if item[0] != "token"])
        path = request.scope["path"] if role == "operator" else "/kiosk"
        response = RedirectResponse(f"{path}?{query}".rstrip("?"), 303)
        response.set_cookie(
            _cookie(request, role),
            self._tokens[role],
            max_age=400 * 86_400,
            secure=request.scope["scheme"] == "https",
            httponly=True,
        )
        return response


def _cookie(request: HTTPConnection, role: Role) -> str:
    """Browsers share cookies between ports, and one machine may run two stations."""
    return f"maskwatch-{role}-{(request.scope.get('server') or ('', 0))[1]}"


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)
