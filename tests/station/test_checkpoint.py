"""Scripted people, whose right events can be worked out on paper."""

import gc
import math
import random
import tracemalloc
from dataclasses import dataclass

import numpy as np
import pytest

from maskwatch.station.checkpoint import Checkpoint
from maskwatch.station.sightings import Sighting
from maskwatch.station.zones import Zones

BARE, MASKED, WRONG = (0.97, 0.02, 0.01), (0.02, 0.97, 0.01), (0.1, 0.1, 0.8)
ASPECT = 0.5625
WALL = np.random.default_rng(0).integers(0, 255, (18, 32), np.uint8).repeat(10, 0).repeat(10, 1)
OTHER_WALL = WALL[::-1, ::-1]
RIGHT_HALF = ((0.5, 0), (1, 0), (1, 1), (0.5, 1))
RATES = pytest.mark.parametrize("rate", [5, 30])


@dataclass
class Person:
    """Each field may be a function of the time since `start`."""

    start: float
    end: float
    x: object = 0.5
    y: object = 0.3
    size: object = 0.06
    shares: object = BARE
    confidence: object = 0.85
    pixels: object = 80
    looks: object = None

    def seen(self, now, jitter):
        fields = (self.x, self.y, self.size, self.shares, self.confidence, self.pixels)
        x, y, size, shares, confidence, pixels = (
            value(now - self.start) if callable(value) else value for value in fields
        )
        x, y = (value + jitter.gauss(0, 0.02 * size) for value in (x, y))
        box = (x - size / 2.4, y - size / 2, x + size / 2.4, y + size / 2)
        sighting = Sighting(box, confidence, shares, WALL if self.looks is None else self.looks)
        sighting.weigh(pixels)
        return sighting


def walking(x, speed):
    return lambda t: x + speed * t


def events(people, rate=15, zones=None, direction=None):
    checkpoint, jitter, verdicts = (
        Checkpoint(zones or Zones(), direction, 0.4),
        random.Random(1),
        [],
    )
    for index in range(math.ceil((max(person.end for person in people) + 4) * rate)):
        now = index / rate
        sightings = [p.seen(now, jitter) for p in people if p.start <= now < p.end]
        found = checkpoint.look(sightings, now, ASPECT)
        verdicts += [(v.kind, v.visit.number, v.visit.vote.label, v.time) for v in found]
    assert not checkpoint.visits
    return verdicts


def outcomes(*args, **options):
    return [verdict[:3] for verdict in events(*args, **options)]


REMINDED = [("reminder", 1, "face"), ("passage", 1, "face")]
MASKED_PASSAGE = [("passage", 1, "face_mask")]


@pytest.mark.parametrize("rate", [5, 10, 15, 30, 60])
def test_a_bare_face_is_reminded_once_within_half_a_second(rate):
    found = events([Person(1, 20, walking(0.2, 0.02))], rate)
    assert [verdict[:3] for verdict in found] == REMINDED
    assert 1.2 < found[0][3] < 1.45


def test_a_mask_worn_wrongly_is_reminded_as_such():
    assert outcomes([Person(0, 2, shares=WRONG)])[0] == ("reminder", 1, "mask_incorrect")


@RATES
def test_a_brisk_walk_is_one_track_though_its_boxes_never_overlap(rate):
    assert outcomes([Person(0, 1.8, walking(0.05, 0.5))], rate) == REMINDED


def test_the_same_crossing_gives_the_same_events_at_5_and_30_frames_a_second():
    people = [
        Person(0, 3, walking(0.1, 0.25)),
        Person(0.4, 3.4, walking(0.9, -0.25), y=0.31, shares=MASKED),
        Person(2, 5, 0.3, walking(0.1, 0.1), walking(0.04, 0.02), WRONG),
    ]
    slow, fast = (sorted(events(people, rate)) for rate in (5, 30))
    assert [v[:3] for v in slow] == [v[:3] for v in fast]
    assert [v[3] for v in slow] == pytest.approx([v[3] for v in fast], abs=0.21)
    assert [v[2] for v in slow[:3]] == ["face", "face_mask", "mask_incorrect"]


@RATES
@pytest.mark.parametrize("phase", range(3))
def test_one_wrong_frame_in_ten_changes_nothing(rate, phase):
    def flickering(usual, wrong):
        return lambda t: wrong if round(t * rate) % 10 == phase else usual

    x = walking(0.2, 0.05)
    assert outcomes([Person(0, 8, x, shares=flickering(MASKED, BARE))], rate) == MASKED_PASSAGE
    assert outcomes([Person(0, 8, x, shares=flickering(BARE, MASKED))], rate) == REMINDED


@RATES
def test_a_mask_put_on_behind_the_hands_turns_the_same_track_green(rate):
    people = [Person(0, 2), Person(3.5, 5.5, shares=MASKED)]
    assert outcomes(people, rate) == [("reminder", 1, "face"), *MASKED_PASSAGE]


def test_taking_it_off_again_brings_no_second_reminder():
    assert outcomes([Person(0, 9, shares=lambda t: MASKED if 3 < t < 6 else BARE)]) == REMINDED


@pytest.mark.parametrize(
    "doubt",
    [
        {"pixels": 9},
        {"shares": (0.55, 0.45, 0)},
        {"confidence": lambda t: 0.3 if t > 0.25 else 0.62},
    ],
)
def test_too_small_or_too_unsure_is_not_known(doubt):
    assert outcomes([Person(0, 5, **doubt)]) == [("passage", 1, "unknown")]


def test_a_poor_last_glimpse_does_not_undo_a_good_view():
    leaving = {
        "shares": lambda t: MASKED if t < 2 else BARE,
        "pixels": lambda t: 80 if t < 2 else 11,
    }
    assert outcomes([Person(0, 5, **leaving)]) == MASKED_PASSAGE


@RATES
def test_flickers_are_never_counted_and_use_no_numbers(rate):
    flickers = [Person(n, n + 0.5 / rate, x) for n in range(3) for x in (0.1, 0.9)]
    assert outcomes([*flickers, Person(4, 6)], rate) == REMINDED


def test_the_next_in_the_queue_is_not_taken_for_the_last():
    found = outcomes([Person(0, 2), Person(3, 5, looks=OTHER_WALL)])
    assert sorted(found) == sorted([*REMINDED, ("reminder", 2, "face"), ("passage", 2, "face")])


@RATES
def test_someone_first_seen_outside_the_zone_is_reminded_on_entering(rate):
    found = events([Person(0, 6, walking(0.2, 0.1))], rate, Zones(zones=[RIGHT_HALF]))
    assert [verdict[:3] for verdict in found] == REMINDED
    assert 3 < found[0][3] < 3.5


@RATES
def test_jitter_over_the_edge_of_a_zone_is_not_an_entry(rate):
    person = Person(0, 6, lambda t: 0.51 if round(t * rate) % 5 == 4 else 0.48)
    assert events([person], rate, Zones(zones=[RIGHT_HALF])) == []


def test_swaying_in_and_out_of_a_zone_counts_once():
    person = Person(0, 12, lambda t: 0.5 + 0.05 * math.sin(2 * t))
    assert outcomes([person], zones=Zones(zones=[RIGHT_HALF])) == REMINDED


def test_an_ignored_area_wins_over_a_zone():
    zones = Zones(zones=[RIGHT_HALF], ignore=[((0.6, 0.4), (0.8, 0.4), (0.7, 0.7))])
    assert events([Person(0, 2, 0.7)], zones=zones) == []
    assert outcomes([Person(0, 2, 0.9)], zones=zones) == REMINDED


@RATES
@pytest.mark.parametrize(
    ("way", "opposite", "motion"),
    [
        ("right", "left", {"x": walking(0.2, 0.2)}),
        ("down", "up", {"y": walking(0.1, 0.12)}),
        ("toward", "away", {"size": walking(0.04, 0.02)}),
    ],
)
def test_people_leaving_are_neither_reminded_nor_counted(rate, way, opposite, motion):
    assert outcomes([Person(0, 3, **motion)], rate, direction=way) == REMINDED
    assert events([Person(0, 3, **motion)], rate, direction=opposite) == []


@RATES
def test_a_poster_that_keeps_being_hidden_is_reminded_once(rate):
    assert outcomes([Person(10 * n, 10 * n + 4) for n in range(6)], rate) == REMINDED


def test_a_person_where_a_poster_hangs_is_still_reminded():
    stands_there = Person(10, 12, looks=OTHER_WALL)
    walks_through = Person(20, 22, walking(0.5, 0.1))
    found = outcomes([Person(0, 4), stands_there, walks_through])
    assert [kind for kind, *_ in found] == ["reminder", "passage"] * 3


def test_a_masked_passer_by_whose_track_sticks_to_a_poster_is_not_reminded():
    passer_by = Person(10, 12, walking(0.3, 0.1), shares=MASKED, looks=OTHER_WALL)
    found = outcomes([Person(0, 4), passer_by, Person(12, 20)])
    assert found == [*REMINDED, ("passage", 2, "face_mask")]


def test_the_kiosk_gives_up_on_a_poster():
    checkpoint, jitter, attention = Checkpoint(Zones(), None, 0.4), random.Random(0), []
    for index in range(60):
        checkpoint.look([Person(0, 12).seen(index / 5, jitter)], index / 5, ASPECT)
        attention += [visit.has_attention(index / 5) for visit in checkpoint.visits.values()]
    assert (attention[25], attention[-1]) == (True, False)


def test_a_still_scene_skips_the_network_and_keeps_whoever_stands_there():
    checkpoint, person, looks, verdicts = Checkpoint(Zones(), None, 0.4), Person(0, 60), 0, []
    for index in range(60 * 15):
        now = index / 15
        if checkpoint.wants_look(now, has_moved=index == 0):
            looks += 1
            # The look at about 20 s is wrong, and must not count for the whole time until the next.
            person.shares = BARE if looks == 28 else MASKED
            verdicts += checkpoint.look([person.seen(now, random.Random(0))], now, ASPECT)
        else:
            verdicts += checkpoint.skip(now)
    assert 30 <= looks <= 90
    assert verdicts == []
    assert [(v.visit.number, v.visit.vote.label) for v in checkpoint.close()] == [(1, "face_mask")]


def test_memory_is_flat_over_100_000_frames_of_short_tracks():
    checkpoint, jitter, passages, sizes = Checkpoint(Zones(), None, 0.4), random.Random(0), 0, []
    for index in range(100_000):
        if index in (90_000, 95_000):
            tracemalloc.start()
        now, phase = index / 5, index % 25
        person = Person(now - phase / 5, now + 1, walking(0.7, 0.4))
        found = checkpoint.look([person.seen(now, jitter)] if phase < 3 else [], now, ASPECT)
        passages += sum(verdict.kind == "passage" for verdict in found)
        if index in (94_999, 99_999):
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert passages == 4000
    assert sizes[1] - sizes[0] < 10_000
