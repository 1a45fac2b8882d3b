"""Posting each event as JSON."""

import json
import string
import urllib.request
from base64 import b64encode
from dataclasses import replace
from http.client import HTTPException
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote_to_bytes

from maskwatch.errors import cause
from maskwatch.media.live_address import Url
from maskwatch.station.events import Event
from maskwatch.station.outlets.outlet import DeliveryError, Outlet
from maskwatch.station.settings import WebhookSettings

TIMEOUT = 5.0
_TRY_LATER = (408, 429, 502, 503, 504)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Following one would turn the POST into a GET, and carry the headers to another host."""

    def redirect_request(self, *_: object) -> None:
        return None


class WebhookOutlet(Outlet):
    def __init__(self, name: str, settings: WebhookSettings, station: str) -> None:
        super().__init__(name, settings.events)
        url = Url.parse(settings.url.get_secret_value(), ("http", "https"))
        self._place = url.place  # the path of a webhook is often its secret
        self._url = replace(url, login="", tail=quote(url.tail, string.punctuation)).revealed()
        self._headers = {"Content-Type": "application/json", "User-Agent": "maskwatch"}
        if url.login:
            login = b64encode(unquote_to_bytes(url.login)).decode()
            self._headers["Authorization"] = f"Basic {login}"
        self._headers |= {key: value.get_secret_value() for key, value in settings.headers.items()}
        self._opener = urllib.request.build_opener(_NoRedirects)
        self._station = station

    def deliver(self, event: Event) -> None:
        body = json.dumps(event.to_dict() | {"station": self._station}).encode()
        request = urllib.request.Request(self._url, body, self._headers)
        try:
            self._opener.open(request, timeout=TIMEOUT).close()
        except HTTPError as error:
            error.close()
            problem = f"{self._place} answered {error.code}"
            if error.code in _TRY_LATER:
                raise DeliveryError(problem) from None
            # An event that the receiver chokes on must not hold up the rest for ever.
            raise DeliveryError(problem, tries=5 if error.code >= 500 else 1) from None
        except OSError as error:
            reason = error.reason if isinstance(error, URLError) else error
            text = cause(reason) if isinstance(reason, BaseException) else reason
            raise DeliveryError(f"{self._place}: {text}") from None
        except HTTPException:
            raise DeliveryError(f"{self._place} does not answer in HTTP", tries=5) from None
