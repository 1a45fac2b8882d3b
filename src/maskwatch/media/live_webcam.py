"""How each operating system names a webcam to FFmpeg."""

import sys
from dataclasses import dataclass

from av.device import enumerate_input_devices

from maskwatch.errors import MediaError

_HD = {"video_size": "1280x720", "framerate": "30"}


@dataclass(frozen=True)
class Webcam:
    name: str
    format: str
    modes: tuple[dict[str, str], ...]
    """Options to try in turn, since a device refuses a mode that it lacks."""


def find_webcam(device: int | str, platform: str = sys.platform) -> Webcam:
    if platform == "darwin":
        # AVFoundation asks for 29.97 frames a second unless told, which few cameras offer.
        modes = (_HD, {"framerate": "30"}, {"framerate": "25"}, {"framerate": "15"})
        return Webcam(f"{device}:none", "avfoundation", modes)
    if platform == "win32":
        cameras = [d for d in enumerate_input_devices("dshow") if "video" in d.media_types]
        if not isinstance(device, int) or device >= len(cameras):
            raise MediaError(f"camera {device}: no such camera; there are {len(cameras)}")
        return Webcam(f"video={cameras[device].name}", "dshow", (_HD, {}))
    path = f"/dev/video{device}" if isinstance(device, int) else device
    # USB 2 carries 720p at full rate only as MJPEG.
    return Webcam(path, "v4l2", (_HD | {"input_format": "mjpeg"}, {}))
