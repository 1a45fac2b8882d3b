"""A feed for each kind of source."""

from pathlib import Path

from maskwatch.errors import MediaError
from maskwatch.media.frames import Frame
from maskwatch.media.images import IMAGE_SUFFIXES, ArrayFrame
from maskwatch.media.live import is_live
from maskwatch.media.live_address import Address
from maskwatch.media.live_connection import ready
from maskwatch.media.live_feed import Feed, LiveFeed
from maskwatch.media.video import VideoReader
from maskwatch.station.settings import BROWSER
from maskwatch.station.views import shrunk

BROWSER_TIMEOUT = 3.0
BROWSER_SIDE = 1280


class FileFeed(Feed):
    """Every frame of a video file: at its own speed if `paced`, else as fast as they are taken."""

    def __init__(self, path: str, paced: bool) -> None:
        super().__init__(path)
        self.is_recording = True
        if Path(path).suffix.lower() in IMAGE_SUFFIXES - {".gif"}:
            raise MediaError(
                f"{path}: a station watches video; for a photo, use `maskwatch detect`"
            )
        self._reader = VideoReader(path, threads=1)  # now, so that a wrong path stops the start
        self._paced = paced

    def _run(self) -> None:
        problem: str | None = f"{self.source}: could not be read to its end"
        try:
            with self._reader:
                self._play(self._reader, self._paced)
            problem = None
        except MediaError as error:
            problem = str(error)
        finally:
            self._report("ended", problem)


class BrowserFeed(Feed):
    """Pictures that a page sends from its own camera."""

    def __init__(self) -> None:
        super().__init__(BROWSER)
        self.status = "waiting"
        self._pushed_at = 0.0

    def push(self, photo: Frame) -> None:
        """Decodes it here, once, so that a damaged picture is the sender's error."""
        frame = ArrayFrame(shrunk(photo, BROWSER_SIDE))
        frame.index, frame.time = self.received, self.clock()
        self._pushed_at = frame.time
        self._put(ready(frame))

    def _run(self) -> None:
        while not self._stopping.wait(0.5):
            if self.status == "live" and self.clock() - self._pushed_at > BROWSER_TIMEOUT:
                self._report("waiting")


def open_feed(source: str, paced: bool) -> tuple[Feed, str]:
    """The feed, not yet started, and what to call a camera that has no name."""
    if source == BROWSER:
        return BrowserFeed(), BROWSER
    if is_live(source):
        address = Address.parse(source)
        return LiveFeed(address, paced=paced), address.name
    # A file's name may hold bytes that are not text, which no database or page would take.
    return FileFeed(source, paced), Path(source).stem.encode(errors="replace").decode()
