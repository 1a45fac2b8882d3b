"""Where a camera is, in a form that opens and a form that is safe to show."""

import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote, unquote_to_bytes

from maskwatch.errors import MediaError

SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "srt", "tcp", "udp")

_HOST = re.compile(r"(\[[0-9a-f:.]+\]|[\w.-]+)(?::([0-9]{1,5}))?(?=$|[/?#])", re.IGNORECASE)
_QUERY = re.compile(r"/[^@?]*\?[\w.-]+=")
_PLAIN_PATH = re.compile(r"[\w/.-]*")


@dataclass(frozen=True)
class Url:
    """A URL as people paste it: the password may be raw or already percent-encoded."""

    scheme: str
    host: str
    port: int | None
    login: str = field(repr=False)
    """`user:password`, encoded exactly once; empty if there is none."""
    tail: str = field(repr=False)
    """The path and query."""

    @classmethod
    def parse(cls, text: str, schemes: tuple[str, ...]) -> Self:
        """Raises ValueError, whose message never quotes the text."""
        scheme, _, rest = text.strip().partition("://")
        if scheme.lower() not in schemes:
            raise ValueError(f"must start with one of {', '.join(f'{s}://' for s in schemes)}")
        if not rest.isprintable():
            raise ValueError("holds a control character")
        # A raw password may hold any of @ # / ?, so the login runs to the last @ before the query.
        query = _QUERY.search(rest)
        login = rest[: query.start() if query else None].rpartition("@")[0]
        if "/" in login.partition(":")[0]:  # that @ was in the path
            login = ""
        place = _HOST.match(rest, len(login) + 1 if login else 0)
        if not place or int(place[2] or 0) > 65535:
            raise ValueError("has no valid host and port")
        login = ":".join(quote(unquote_to_bytes(part), safe="") for part in login.split(":", 1))
        port = int(place[2]) if place[2] else None
        return cls(scheme.lower(), place[1], port, login, rest[place.end() :])

    @property
    def place(self) -> str:
        return self.host if self.port is None else f"{self.host}:{self.port}"

    @property
    def plain_path(self) -> str:
        """The path, unless it is one of those in which some cameras take their password."""
        path = self.tail.partition("?")[0]
        password = self.login.partition(":")[2]
        is_plain = _PLAIN_PATH.fullmatch(path) and not (password and password in path)
        return path if is_plain else ""

    def revealed(self) -> str:
        return f"{self.scheme}://{self.login}{'@' if self.login else ''}{self.place}{self.tail}"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.place}{self.plain_path}"


@dataclass(frozen=True)
class Address:
    """A webcam or a stream. Neither `str` nor `repr` shows a password."""

    target: Url | int | str
    """A URL, a webcam's number or a device's path."""

    @classmethod
    def parse(cls, source: str | int) -> Self:
        text = str(source).strip()
        if "://" not in text:
            return cls(int(text) if text.isdecimal() else text)
        try:
            return cls(Url.parse(text, SCHEMES))
        except ValueError as error:
            raise MediaError(f"the camera's address {error}") from None

    @property
    def name(self) -> str:
        """What to call a camera that was given no name."""
        if isinstance(self.target, Url):
            return self.target.place + self.target.plain_path.rstrip("/")
        return str(self)

    def __str__(self) -> str:
        return f"camera {self.target}" if isinstance(self.target, int) else str(self.target)
