"""The dashboard and the kiosk, in Chromium."""

import shutil
import threading
from contextlib import contextmanager

import numpy as np
import pytest

from benchmarks.station.rig import eventually
from maskwatch.media.images import ArrayFrame, encode_jpeg, open_image
from maskwatch.station.eyes import Eyes
from maskwatch.station.settings import DetectorSettings

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)

MARKUP = "<img src=x onerror=alert(1)>"
TOKEN = "an-operator-token-for-tests"


@pytest.fixture(scope="module")
def browser(tmp_path_factory, portrait):
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    webcam = tmp_path_factory.mktemp("webcam") / "webcam.mjpeg"
    webcam.write_bytes(encode_jpeg(open_image(portrait).image) * 2)
    flags = [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-video-capture={webcam}",
    ]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def page(browser):
    """Fails the test on a script error, or on any request to another site."""
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: "127.0.0.1" in r.url or faults.append(r.url))
        page.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
        yield page
    assert faults == []


class DirectedEyes(Eyes):
    """Finds faces by the model, but sees a mask when the test says so."""

    shares = (1.0, 0.0, 0.0)

    def look(self, *args):
        sightings = super().look(*args)
        for sighting in sightings:
            sighting.shares = self.shares
        return sightings


@contextmanager
def filming(site, portrait):
    """Someone who sways before the camera."""
    stop, pixels = threading.Event(), open_image(portrait).image

    def film():
        for step in range(10**6):
            if stop.wait(0.1):
                break
            shifted = np.roll(pixels, round(50 * np.sin(step / 6)), 1)
            site.station.cameras[0].feed.push(ArrayFrame(shifted))

    thread = threading.Thread(target=film)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def press_test_until(page, is_done):
    """The first press may be the gesture that allows sound, and so come too soon for it."""
    eventually(lambda: page.click("#test") or page.wait_for_timeout(200) or is_done())


def test_with_no_camera_the_page_takes_a_photo_and_the_browsers_camera(
    page, site_at, tmp_path, portrait
):
    with site_at(tmp_path) as site:
        page.set_viewport_size({"width": 360, "height": 740})
        page.goto(site.url)
        expect(page.locator(".cover")).to_contain_text("No camera is attached")
        page.set_input_files("#photo-file", portrait)
        expect(page.locator("#photo-result")).to_have_text("No mask: 1")
        page.get_by_text("Use this device's camera").click()
        expect(page.locator("#events")).to_contain_text("Reminded: no mask")
        page.get_by_role("button", name="Stop").click()
        expect(page.locator("#compliance")).to_have_text("0%")
        expect(page.locator("#chart [data-tone=bare]")).to_have_count(1)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        site.web.close()
        expect(page.locator("#overall")).to_have_text("Offline")


def test_the_operator_signs_in_tests_the_reminder_and_draws_a_zone(
    page, site_at, tmp_path, portrait
):
    named = {"name": MARKUP, "cameras": [{"source": "browser", "name": MARKUP}]}
    with site_at(tmp_path, {"token": TOKEN}, words={"reminder": MARKUP}, **named) as site:
        page.goto(site.url)
        page.fill("#token", TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator("#overall")).to_have_text("All working")
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        press_test_until(page, lambda: f"{site.url}api/sound" in requested)
        expect(page.locator("#banner strong")).to_have_text(MARKUP)

        with filming(site, portrait):
            page.get_by_role("button", name="Zones").click()
            canvas = page.locator("#editor canvas")
            side = canvas.bounding_box()["width"]
            for x, y in ((0.1, 0.1), (0.9, 0.1), (0.5, 0.9), (0.1, 0.1)):
                canvas.click(position={"x": x * side, "y": y * side})
            page.get_by_role("button", name="Save").click()
            expect(page.locator("#editor")).to_be_hidden()
            expect(page.locator("#events")).to_contain_text(MARKUP)
        (drawn,) = site.station.cameras[0].checkpoint.zones.zones
        assert np.allclose(drawn, [(0.1, 0.1), (0.9, 0.1), (0.5, 0.9)], atol=0.01)
        assert page.locator("img[src=x]").count() == 0


@pytest.mark.parametrize("path", ["", "kiosk"])
def test_a_page_says_when_the_browser_blocks_sound(page, site_at, tmp_path, path):
    # Playwright's own scripts count as a gesture, so the context is suspended by hand.
    page.add_init_script(
        "AudioContext = class extends AudioContext { constructor() { super(); this.suspend(); } }"
    )
    with site_at(tmp_path) as site:
        page.goto(site.url + path)
        expect(page.locator("#blocked")).to_be_visible()
        page.mouse.click(5, 5)
        expect(page.locator("#blocked")).to_be_hidden()


def test_the_kiosk_reminds_thanks_and_never_shows_a_stale_picture(
    page, site_at, tmp_path, portrait
):
    eyes = DirectedEyes(DetectorSettings())
    words = {"language": "de", "reminder": "Bitte Mund-Nasen-Schutz aufsetzen", "thanks": "Danke"}
    web = {"token": TOKEN, "kiosk_token": TOKEN[::-1]}
    with site_at(tmp_path, web, eyes, words=words) as site:
        page.goto(f"{site.url}kiosk?token={TOKEN[::-1]}")
        heading, picture = page.locator("h1"), page.locator("canvas")
        with filming(site, portrait):
            expect(heading).to_have_text(words["reminder"])
            assert heading.evaluate("h => parseFloat(getComputedStyle(h).fontSize)") > 60
            eyes.shares = (0.0, 1.0, 0.0)
            expect(heading).to_have_text("Danke")
            expect(page.locator("[data-for=thanks]")).to_be_visible()
        expect(heading).to_have_text("Out of service")
        expect(picture).to_be_hidden()
        with filming(site, portrait):
            expect(picture).to_be_visible()
            site.web.close()
            expect(heading).to_have_text("Out of service")
            expect(picture).to_be_hidden()


def test_a_reminder_is_spoken_by_an_installed_voice_of_the_language(page, site_at, tmp_path):
    page.add_init_script("""
        SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
        speechSynthesis.speak = ({ text, voice }) => { document.title = `${voice.name}: ${text}`; };
        speechSynthesis.getVoices = () => [
            { name: "Cloud", lang: "fr-CA", localService: false },
            { name: "Sam", lang: "en-US", localService: true },
            { name: "Anne", lang: "fr_FR", localService: true },
        ];
    """)
    words = {"language": "fr-CA", "reminder": "Un masque, s'il vous plaît"}
    with site_at(tmp_path, words=words, sound={"page": "speech", "host": "off"}) as site:
        page.goto(site.url)
        page.click("#name")
        expect(page.locator("#overall")).to_have_text("All working")
        press_test_until(page, lambda: page.title() == f"Anne: {words['reminder']}")
