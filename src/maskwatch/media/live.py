"""Cameras and streams. PyAV loads only when one is opened."""

import re
from collections.abc import Iterator
from pathlib import Path

from maskwatch.media.frames import Frame

_LIVE = re.compile(r"[0-9]{1,3}$|/dev/(video[0-9]+$|v4l/)|[a-z][a-z0-9+]+://", re.IGNORECASE)


def is_live(source: str | int) -> bool:
    """Whether this is a webcam's number, a video device or a URL, rather than a file."""
    if isinstance(source, int):
        return True
    is_a_name = source.isdecimal() and len(source) <= 3 and Path(source).exists()
    return _LIVE.match(source.strip()) is not None and not is_a_name


def live_frames(source: str | int) -> Iterator[Frame]:
    """The newest frame each time that one is asked for, reconnecting after a dropout.

    A source that cannot be opened at all raises MediaError. A URL that turns out to be a video
    file yields every frame, and ends.
    """
    from maskwatch.media.live_address import Address
    from maskwatch.media.live_connection import Connection
    from maskwatch.media.live_feed import LiveFeed

    address = Address.parse(source)
    connection = Connection(address)
    if connection.is_recording:
        with connection:
            yield from connection.frames()
        return
    feed = LiveFeed(address, connection)
    feed.start()
    try:
        yield from feed
    finally:
        feed.stop()
        feed.join()
