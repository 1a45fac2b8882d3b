"""The network, as a station uses it. All cameras share one.

The whole frame is examined at the model's size. There, many a small masked face looks bare, or
hardly like a face at all; so each doubtful one gets a second look, enlarged from the full frame.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PIL import Image

from maskwatch.errors import ModelError, SettingsError
from maskwatch.inference.detector import Detector
from maskwatch.media.frames import Frame
from maskwatch.station.motion import Box, Luma
from maskwatch.station.settings import DetectorSettings
from maskwatch.station.sightings import Sighting, distinct

FAINT, GLIMMER = 0.5, 0.2
"""Shares of `conf`. A faint face keeps its track alive; a glimmer that moves gets a second look."""
CROP = 128
"""The side of a second look's input, half of which the face fills."""
LARGE_ENOUGH = 56
"""A face of this many of the network's pixels gains nothing from a second look."""
MOST_DOUBTS, MOST_GLIMMERS = 6, 2
"""Second looks in one frame, which bound its cost."""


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
        self._close_up = None
        if self.detector.info.resize == "pad":
            with suppress(SettingsError):  # a runtime that takes only one size
                self._close_up = Detector(**options | {"conf": FAINT * self.conf, "imgsz": CROP})
        self._keen = Detector(
            **options | {"conf": (GLIMMER if self._close_up else FAINT) * self.conf}
        )

    def look(
        self,
        frame: Frame,
        luma: Luma,
        min_face: int,
        expected: Sequence[Box],
        moves_in: Callable[[Box], bool],
    ) -> list[Sighting]:
        """`expected` is where the people being tracked should be."""
        faces = self._keen(frame)
        scale = self._keen.imgsz / max(frame.width, frame.height)
        found = [Sighting.of(face, faces.names, frame, luma) for face in faces]
        sightings = [s for s in found if s.confidence >= FAINT * self.conf]
        glimmers, doubts = found[len(sightings) :], []
        for sighting in sightings:
            pixels = sighting.size * frame.width
            is_small = pixels * scale < LARGE_ENOUGH
            if pixels < min_face:
                continue
            if self._close_up and is_small and not sighting.is_clearly_masked:
                doubts.append(sighting)
            else:
                sighting.weigh(min(pixels, pixels * scale))
        if not self._close_up:
            return sightings

        def is_worth_a_look(lead: Sighting) -> bool:
            fits = min_face <= lead.size * frame.width < 2 * LARGE_ENOUGH / scale
            return fits and not any(lead.coincides(other) for other in sightings)

        doubts += filter(is_worth_a_look, (Sighting(box, 0, (0, 0, 0), luma) for box in expected))
        turn = frame.index * MOST_DOUBTS % max(len(doubts), 1)  # in a crowd they take turns
        leads = (doubts[turn:] + doubts[:turn])[:MOST_DOUBTS]
        glimmers = [s for s in glimmers if is_worth_a_look(s) and moves_in(s.box)]
        leads += distinct(glimmers, leads)[:MOST_GLIMMERS]
        confirmed = []
        for lead in leads:
            if closer := self._look_again(self._close_up, frame, lead, min_face):
                confirmed.append(closer)
                sightings = [s for s in sightings if s is not lead]
            else:
                lead.confidence /= 2
        return sightings + distinct(confirmed, sightings)

    def _look_again(
        self, detector: Detector, frame: Frame, lead: Sighting, min_face: int
    ) -> Sighting | None:
        x, y, size = (value * frame.width for value in (lead.x, lead.y, lead.size))
        side = max(1, min(round(2 * size), frame.width, frame.height))
        left = min(max(round(x - side / 2), 0), frame.width - side)
        top = min(max(round(y - side / 2), 0), frame.height - side)
        crop = Image.fromarray(frame.image[top : top + side, left : left + side])
        faces = detector(np.asarray(crop.resize((CROP, CROP), Image.Resampling.BILINEAR)))
        for face in faces:
            corners = zip(face.xyxy, (left, top) * 2, strict=True)
            x1, y1, x2, y2 = (value * side / CROP + offset for value, offset in corners)
            if math.hypot((x1 + x2) / 2 - x, (y1 + y2) / 2 - y) < 0.5 * size:
                closer = Sighting.of(
                    replace(face, xyxy=(x1, y1, x2, y2)), faces.names, frame, lead.luma
                )
                if closer.size * frame.width >= min_face:
                    closer.weigh(closer.size * frame.width)
                return closer
        return None
