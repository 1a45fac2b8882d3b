"""The network, as a station uses it. All cameras share one."""

import numpy as np

from maskwatch.errors import ModelError
from maskwatch.inference.detector import Detector
from maskwatch.media.frames import Frame
from maskwatch.media.video import VideoFrame
from maskwatch.station.motion import Luma
from maskwatch.station.settings import DetectorSettings
from maskwatch.station.sightings import Sighting, sightings_of
from maskwatch.station.views import fitted

FAINT = 0.6
"""Faces down to this share of `conf` keep their tracks alive through a blur or a turn."""

_PLANAR_8_BIT = frozenset(
    ["nv12", "gray", *(f"yuv{j}{chroma}p" for j in ("", "j") for chroma in (420, 422, 444))]
)


class Eyes:
    def __init__(self, settings: DetectorSettings) -> None:
        # A frame on each core gets through more cameras than all cores on one frame.
        options = settings.model_dump() | {"threads": 1}
        self.detector = Detector(**options)
        if not self.detector.info.tells_mask_state:
            raise ModelError(
                f"{settings.model}: cannot tell whether a face wears a mask, so it cannot run a "
                "station; use small or large"
            )
        self.conf = self.detector.conf
        self._keen = Detector(**options | {"conf": FAINT * self.conf})

    def look(self, frame: Frame, luma: Luma, min_face: int) -> list[Sighting]:
        # Enlarging a small picture adds no detail.
        scale = min(1.0, self._keen.imgsz / max(frame.width, frame.height))
        return sightings_of(self._keen(frame), luma, frame.width, frame.height, scale, min_face)


def luma_of(frame: Frame) -> Luma:
    """A decoder's own brightness plane where there is one: no copy, and no conversion."""
    if isinstance(frame, VideoFrame) and frame.av_frame.format.name in _PLANAR_8_BIT:
        plane = frame.av_frame.planes[0]
        rows = np.frombuffer(memoryview(plane), np.uint8, plane.height * plane.line_size)
        luma = rows.reshape(plane.height, plane.line_size)[:, : plane.width]
        return np.rot90(luma, turns) if (turns := round(frame.av_frame.rotation / 90)) else luma
    return frame.scaled(*fitted(frame, 320))[..., 1]
