"""Finding a face's neighbours without comparing it with every face in the frame."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from operator import attrgetter

from maskwatch.station.sightings import Sighting

REACH = 1.35
"""In a face's sizes, the furthest off that another can coincide with it or be hidden by it."""

_ACROSS = attrgetter("x")


class Crowd:
    def __init__(self, sightings: Iterable[Sighting]) -> None:
        self._row = sorted(sightings, key=_ACROSS)

    def add(self, sighting: Sighting) -> None:
        insort(self._row, sighting, key=_ACROSS)

    def around(self, face: Sighting) -> list[Sighting]:
        reach = REACH * face.size
        first = bisect_left(self._row, face.x - reach, key=_ACROSS)
        last = bisect_left(self._row, face.x + reach, first, key=_ACROSS)
        top, bottom = face.y - reach, face.y + reach
        return [other for other in self._row[first:last] if top < other.y < bottom]

    def on_face_of(self, sighting: Sighting) -> list[Sighting]:
        return list(filter(sighting.coincides, self.around(sighting)))


def distinct(sightings: Iterable[Sighting], known: Iterable[Sighting]) -> list[Sighting]:
    """One for each face that is not among the `known`."""
    crowd, kept = Crowd(known), []
    for sighting in sightings:
        if not crowd.on_face_of(sighting):
            crowd.add(sighting)
            kept.append(sighting)
    return kept
