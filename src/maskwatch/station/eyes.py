"""The network, as a station uses it. All cameras share one.

The first look takes in whatever moved, at the model's scale. There, many a small masked face looks
bare, or hardly like a face at all; so each doubtful one gets a second look, enlarged.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from maskwatch.detections import Detections, Face
from maskwatch.errors import ModelError
from maskwatch.inference.detector import Detector
from maskwatch.media.frames import Frame
from maskwatch.station.close_ups import close_up
from maskwatch.station.crowd import Crowd, distinct
from maskwatch.station.motion import Luma, MotionGate
from maskwatch.station.regions import regions_of
from maskwatch.station.settings import DetectorSettings
from maskwatch.station.sightings import LARGEST_DOUBT, Expected, Sighting

FAINT, GLIMMER = 0.5, 0.2
"""Shares of `conf`. A faint face keeps its track alive; a glimmer that moves gets a second look."""
CROP = 128
"""The side of a second look's input, half of which the face fills."""
MOST_DOUBTS, MOST_GLIMMERS = 6, 2
"""Second looks in one frame, which bound its cost."""


@dataclass(frozen=True)
class Hints:
    """What a camera knows before the network runs."""

    luma: Luma
    motion: MotionGate
    expected: Sequence[Expected]
    wants_full_look: bool
    min_face: int


class Eyes:
    def __init__(self, settings: DetectorSettings) -> None:
        # A frame on each core gets through more cameras than all cores on one frame.
        self.detector = Detector(**settings.model_dump(exclude={"threads"}), threads=1)
        if not self.detector.info.tells_mask_state:
            raise ModelError(
                f"{settings.model}: cannot tell whether a face wears a mask, so it cannot run a "
                "station; use small or large"
            )
        self.conf = self.detector.conf
        self._takes_any_size = self.detector.info.resize == "pad" and not self.detector.fixed_size

    def look(self, frame: Frame, hints: Hints) -> list[Sighting]:
        sightings = self._sightings(frame, hints)
        # Eyes above somebody else's hair look like a bare face.
        seemingly_bare = Crowd(s for s in sightings if s.weight and s.shares[1] < 0.5)
        for head in (sighting for sighting in sightings if sighting.confidence >= self.conf):
            for hidden in filter(head.hides_mouth_of, seemingly_bare.around(head)):
                hidden.weight = 0.0
        return sightings

    def _sightings(self, frame: Frame, hints: Hints) -> list[Sighting]:
        scale = self.detector.imgsz / max(frame.width, frame.height)
        faces = self._first_look(frame, hints, scale)
        found = [Sighting.of(face, self.detector.names, frame, hints.luma) for face in faces]
        sightings = [s for s in found if s.confidence >= FAINT * self.conf]
        doubts = []
        for sighting in sightings:
            pixels = sighting.size * frame.width
            if pixels < hints.min_face:
                continue
            if self._takes_any_size and sighting.is_doubtful(pixels * scale):
                doubts.append(sighting)
            else:
                sighting.weigh(min(pixels, pixels * scale))
        if not self._takes_any_size:
            return sightings
        for lead in self._leads(frame, hints, doubts, sightings, found[len(sightings) :]):
            closer = self._second_look(frame, lead, hints.min_face)
            if closer is None:
                lead.confidence /= 2
                continue
            sightings = [s for s in sightings if s is not lead]
            rivals = [s for s in sightings if s.coincides(closer)]
            if all(rival.confidence < closer.confidence for rival in rivals):
                sightings = [closer, *(s for s in sightings if s not in rivals)]
        return sightings

    def _leads(
        self,
        frame: Frame,
        hints: Hints,
        doubts: list[Sighting],
        sightings: list[Sighting],
        glimmers: list[Sighting],
    ) -> list[Sighting]:
        """Where to look again: at doubts, where somebody has gone missing, and at glimmers."""

        def is_unexplained(lead: Sighting) -> bool:
            fits = hints.min_face / frame.width <= lead.size < LARGEST_DOUBT / across
            return fits and not any(
                s.size < 1.5 * lead.size or s.confidence >= self.conf for s in seen.on_face_of(lead)
            )

        seen = Crowd(sightings)
        across = self.detector.imgsz * frame.width / max(frame.width, frame.height)
        places = [(Sighting(e.box, 0, (0, 0, 0), hints.luma), e.is_settled) for e in hints.expected]
        settled = Crowd(place for place, is_settled in places if is_settled)
        leads = [s for s in doubts if not settled.on_face_of(s)]
        leads += (place for place, _ in places if is_unexplained(place))
        turn = frame.index * MOST_DOUBTS % max(len(leads), 1)  # in a crowd they take turns
        leads = (leads[turn:] + leads[:turn])[:MOST_DOUBTS]
        moving = [s for s in glimmers if is_unexplained(s) and hints.motion.moves_in(s.box)]
        return leads + distinct(moving, leads)[:MOST_GLIMMERS]

    def _first_look(self, frame: Frame, hints: Hints, scale: float) -> list[Face]:
        if not self._takes_any_size:
            return list(self._tuned(self.detector.imgsz, FAINT)(frame))
        if hints.wants_full_look:
            return list(self._tuned(self.detector.imgsz, GLIMMER)(frame))
        width, height = (max(1, round(length * scale)) for length in (frame.width, frame.height))
        pixels, people = frame.scaled(width, height), (place.box for place in hints.expected)
        faces: list[Face] = []
        for left, top, right, bottom in regions_of(hints.motion.moving, people, width, height):
            part = pixels[top:bottom, left:right]
            found = self._tuned(max(part.shape), GLIMMER)(part)
            faces += _placed(found, left / scale, top / scale, 1 / scale)
        return sorted(faces, key=lambda face: -face.confidence)

    def _second_look(self, frame: Frame, lead: Sighting, min_face: int) -> Sighting | None:
        x, y, size = (value * frame.width for value in (lead.x, lead.y, lead.size))
        side = max(1, min(round(2 * size), frame.width, frame.height))
        left = min(max(round(x - side / 2), 0), frame.width - side)
        top = min(max(round(y - side / 2), 0), frame.height - side)
        found = self._tuned(CROP, FAINT)(close_up(frame, left, top, side, CROP))
        for face in _placed(found, left, top, side / CROP):
            closer = Sighting.of(face, found.names, frame, lead.luma)
            if math.hypot(closer.x - lead.x, closer.y - lead.y) < 0.5 * lead.size:
                if (pixels := closer.size * frame.width) >= min_face:
                    closer.weigh(min(pixels, pixels * CROP / side))
                return closer
        return None

    def _tuned(self, imgsz: int, share_of_conf: float) -> Detector:
        return self.detector.on_one_core(imgsz, share_of_conf * self.conf)


def _placed(faces: Detections, left: float, top: float, zoom: float) -> Detections:
    """Faces in a part of a frame, in the frame's own pixels."""
    return replace(faces, xyxy=faces.xyxy * zoom + np.array((left, top) * 2, np.float32))
