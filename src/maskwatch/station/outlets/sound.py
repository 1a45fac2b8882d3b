"""The reminder's sound, and playing it on the host."""

import io
import shutil
import sys
import tempfile
import time
import wave
from pathlib import Path

import av
import numpy as np

from maskwatch.errors import SettingsError, cause
from maskwatch.station.events import Event
from maskwatch.station.outlets.command import run
from maskwatch.station.outlets.outlet import DeliveryError, Outlet

RATE = 22_050
LONGEST_SOUND = 8

# Each reads a WAV file from standard input, so a full disk does not silence it.
_PLAYERS = (
    ("paplay",),
    ("aplay", "-q"),
)


def reminder_sound(path: Path | None) -> bytes:
    """The operator's recording or a chime, as a WAV file, which every player and browser takes."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(_samples(path) if path else _chime())
    return buffer.getvalue()


def _chime() -> bytes:
    """A falling third, like a doorbell: noticed, but not an alarm."""
    t = np.arange(RATE) / RATE
    sound = np.zeros(RATE)
    for start, pitch in ((0.0, 880.0), (0.28, 698.5)):
        since = np.maximum(t - start, 0)
        tone = np.sin(2 * np.pi * pitch * since) + 0.25 * np.sin(4 * np.pi * pitch * since)
        sound += tone * np.exp(-6 * since) * np.minimum(since / 0.005, 1)
    return (sound * (1 - t**8) * 18_000).astype("<i2").tobytes()


def _samples(path: Path) -> bytes:
    samples = bytearray()
    resampler = av.AudioResampler("s16", "mono", RATE)
    try:
        with path.open("rb") as file, av.open(file, "r") as container:
            for frame in container.decode(audio=0):
                samples += b"".join(f.to_ndarray().tobytes() for f in resampler.resample(frame))
                if len(samples) > 2 * RATE * LONGEST_SOUND:
                    raise SettingsError(f"sound.file: {path}: is over {LONGEST_SOUND} s long")
    except (av.FFmpegError, IndexError):
        raise SettingsError(f"sound.file: {path}: is not a sound file") from None
    except OSError as error:
        raise SettingsError(f"sound.file: {path}: {cause(error)}") from None
    return bytes(samples)


class SoundOutlet(Outlet):
    capacity = 2
    shelf_life = 3.0
    """Any later, and it would sound at the next person."""

    def __init__(self, sound: bytes, only_without_page: bool) -> None:
        super().__init__("sound", ["reminder"])
        self.is_optional = only_without_page
        self._sound = sound
        self._page_until = 0.0
        self._players = [player for player in _PLAYERS if shutil.which(player[0])]

    def leave_to_page(self, until: float) -> None:
        """A page is sounding the reminders. The claim lapses, so a closed page cannot mute us."""
        self._page_until = until

    def wants(self, event: Event) -> bool:
        is_covered = self.is_optional and time.monotonic() < self._page_until
        return super().wants(event) and not is_covered

    def deliver(self, event: Event) -> None:
        if sys.platform == "win32":
            import winsound

            winsound.PlaySound(self._sound, winsound.SND_MEMORY)
        elif sys.platform == "darwin":
            with tempfile.NamedTemporaryFile(suffix=".wav") as file:
                file.write(self._sound)
                file.flush()
                run(["afplay", file.name], b"", None, tries=1)
        elif not self._players:
            raise DeliveryError("no player: install alsa-utils or pulseaudio-utils", tries=1)
        else:
            try:
                run(self._players[0], self._sound, None, tries=len(self._players))
            except DeliveryError:  # a service has ALSA, but no session with a sound server
                self._players.append(self._players.pop(0))
                raise
