"""`maskwatch watch`: the station."""

import os
import signal
import sys
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from maskwatch.cli import options
from maskwatch.cli.console import note, print_json
from maskwatch.cli.station_options import Config, Database, default_database, log_to_stderr
from maskwatch.errors import SettingsError
from maskwatch.files import printable

if TYPE_CHECKING:
    from maskwatch.station.events import Event
    from maskwatch.station.settings import Settings


def command(
    sources: Annotated[
        list[str] | None,
        typer.Argument(help="Webcam numbers, rtsp:// or http:// addresses, or video files."),
    ] = None,
    config: Config = None,
    headless: Annotated[
        bool, typer.Option("--headless", help="No page and no sound; files run at full speed.")
    ] = False,
    as_json: options.Json = False,
    db: Database = None,
    host: Annotated[
        str | None,
        typer.Option(
            help="Where to listen; beyond loopback needs a token.", show_default="127.0.0.1"
        ),
    ] = None,
    port: Annotated[int | None, typer.Option(help="The page's port.", show_default="8420")] = None,
    token: Annotated[
        str | None, typer.Option(envvar="MASKWATCH_TOKEN", help="What the page and API ask for.")
    ] = None,
    open_page: Annotated[
        bool, typer.Option("--open/--no-open", help="Open the page, if run from a desktop.")
    ] = True,
    min_face: Annotated[
        int | None,
        typer.Option(help="Smaller faces, in pixels, are not judged.", show_default="36"),
    ] = None,
    direction: Annotated[
        str | None,
        typer.Option(help="Only people moving toward, away, left, right, up or down."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option("--model", "-m", help="A model that tells mask state.", show_default="small"),
    ] = None,
    imgsz: options.Imgsz = None,
    conf: options.Conf = None,
    iou: options.Iou = None,
    threads: options.Threads = None,
    backend: options.Backend = None,
) -> None:
    """Run a station: remind people without masks, count them, and serve a live page."""
    from maskwatch.station.config import overridden, read_settings
    from maskwatch.station.settings import Settings

    settings = read_settings(config) if config else Settings()
    cameras = [{"source": source} for source in sources or ()]
    cameras = cameras or [camera.model_dump() for camera in settings.cameras]
    if headless and not cameras:
        raise SettingsError("--headless needs a source, or a --config with cameras")
    rules = {"min_face": min_face, "direction": direction}
    rules = {key: value for key, value in rules.items() if value is not None}
    detector = {"model": model, "imgsz": imgsz, "conf": conf, "iou": iou}
    changes = {
        "cameras": [camera | rules for camera in cameras or [{"source": "browser"}]],
        "detector": detector | {"threads": threads, "backend": backend},
        "storage": {"database": db},
        "web": {"host": host, "port": port, "token": token},
    }
    if not _run(overridden(settings, changes), headless, as_json, open_page):
        raise typer.Exit(1)


def _run(settings: "Settings", headless: bool, as_json: bool, open_page: bool) -> bool:
    """False if a file could not be read whole, or events could not be saved."""
    from maskwatch.station.outlets.printer import PrinterOutlet
    from maskwatch.station.station import Station

    log_to_stderr()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    printer = PrinterOutlet(lambda event: print_json(event.summary()) if as_json else _show(event))
    database = settings.storage.database or default_database()
    with ExitStack() as running:
        if not headless:
            from maskwatch.web.server import Server

            server = Server(settings.web)
        station = Station(settings, database, headless=headless, outlets=[printer])
        printer.is_patient = station.is_replay
        running.enter_context(station)
        try:
            if not headless:
                running.enter_context(server.serving(station))
                note(f"The station is at {server.url}; Ctrl-C stops it. Events go to {database}.")
                if open_page and _is_desktop():
                    typer.launch(server.url)
            while not (printer.is_unread or (headless and station.is_done.is_set())):
                time.sleep(0.02 if station.is_replay else 0.25)
        except KeyboardInterrupt:
            pass
    files = [camera for camera in station.cameras if camera.feed.is_recording]
    return not (station.recorder.unsaved or any(c.feed.problem or c.problem for c in files))


def _show(event: "Event") -> None:
    from maskwatch.station.events import local_time

    is_unix_time = abs(event.at - event.time) < 86_400
    when = local_time(event.time)[:19].replace("T", " ") if is_unix_time else f"{event.time:8.1f} s"
    line = f"{when}  {event.camera}  #{event.track}  {event.kind}  {event.label}"
    print(printable(line), flush=True)


def _is_desktop() -> bool:
    has_display = sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ))
    return has_display and sys.stderr.isatty()
