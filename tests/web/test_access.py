import re
import ssl
import subprocess

import httpx
import pytest

from maskwatch.errors import SettingsError
from maskwatch.station.settings import WebSettings
from maskwatch.web.server import Server
from tests.station_fixtures import needs

TOKEN = "an-operator-token-for-tests"
OPERATOR = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def local(site_at, tmp_path_factory):
    with site_at(tmp_path_factory.mktemp("local"), {"max_upload_mb": 1}) as site:
        yield site


@pytest.fixture(scope="module")
def locked(site_at, tmp_path_factory):
    web = {"token": TOKEN, "allowed_hosts": ["door.example"]}
    with site_at(tmp_path_factory.mktemp("locked"), web) as site:
        yield site


def routes(site):
    """Every route of the API, so that a new one is tested without being listed."""
    paths = site.http.get("/openapi.json", headers=OPERATOR).json()["paths"]
    api = [(m.upper(), re.sub(r"{\w+}", "1", path)) for path in paths for m in paths[path]]
    return [*api, *(("GET", path) for path in ("/", "/kiosk", "/openapi.json", "/static/api.js"))]


def status(site, method, path, **headers):
    with site.http.stream(method, path, headers=headers) as response:
        return response.status_code


@pytest.mark.parametrize("web", [{"host": "0.0.0.0"}, {"host": "::"}, {"allowed_hosts": ["a"]}])
def test_serving_other_machines_without_a_token_is_refused(web):
    with pytest.raises(SettingsError, match=r"web\.token: is required"):
        Server(WebSettings(**web))


def test_a_port_in_use_is_explained(local):
    with pytest.raises(SettingsError, match="Address already in use; see --host and --port"):
        Server(WebSettings(port=httpx.URL(local.url).port))


@pytest.mark.parametrize("headers", [{}, {"Authorization": f"Bearer {TOKEN[:-1]}"}])
def test_every_route_needs_the_token(locked, headers):
    assert {status(locked, *route, **headers) for route in routes(locked)} == {401}


def test_the_kiosk_token_only_views(locked):
    token = locked.http.get("/api/station", headers=OPERATOR).json()["kiosk_token"]
    kiosk = {"Authorization": f"Bearer {token}"}
    allowed = {route[1] for route in routes(locked) if status(locked, *route, **kiosk) != 403}
    views = {"/api/cameras/1/view", "/api/sound", "/api/station", "/api/stream"}
    assert allowed == {"/kiosk", "/static/api.js", *views}
    assert locked.http.get("/api/station", headers=kiosk).json()["kiosk_token"] is None


def test_a_token_in_the_address_moves_to_a_cookie(locked):
    with httpx.Client(base_url=locked.url, follow_redirects=True, trust_env=False) as browser:
        page = browser.get(f"/kiosk?camera=1&token={TOKEN}")
        assert (page.status_code, page.url.query) == (200, b"camera=1")
        assert "HttpOnly" in page.history[0].headers["set-cookie"]
        assert browser.get("/api/events").status_code == 200


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "elsewhere.example"}, 421),
        ({"Host": "localhost.elsewhere.example"}, 421),
        ({"Host": "["}, 421),
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"X-Forwarded-For": "192.0.2.1"}, 403),
    ],
)
def test_host_and_origin_are_checked(local, headers, expected):
    assert status(local, "GET", "/api/stream", **headers) == expected


def test_with_a_token_only_listed_names_are_served(locked):
    hosts = ("door.example:443", "192.0.2.1:8420", "elsewhere.example")
    assert [status(locked, "GET", "/", Host=h, **OPERATOR) for h in hosts] == [200, 200, 421]


def test_an_upload_over_the_limit_is_refused_however_it_is_sent(local):
    large = bytes(2**20 + 1)
    for body in ({"content": large}, {"content": iter([large])}, {"files": {"file": large}}):
        assert local.http.post("/api/detect", **body).status_code == 413


def test_tls(site_at, tmp_path):
    needs("openssl")
    key, certificate = tmp_path / "a.key", tmp_path / "a.crt"
    command = (
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=a -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True)
    with site_at(
        tmp_path, {"token": TOKEN, "tls_certificate": certificate, "tls_key": key}
    ) as site:
        trust = ssl.create_default_context(cafile=certificate)
        response = httpx.get(f"{site.url}?token={TOKEN}", verify=trust, trust_env=False, timeout=60)
    assert site.url.startswith("https://") and "Secure" in response.headers["set-cookie"]
    with pytest.raises(SettingsError, match=r"web\.tls_certificate"):
        Server(WebSettings(tls_certificate=key))
