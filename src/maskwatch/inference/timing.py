"""How fast a detector runs here."""

import statistics
import time
from collections.abc import Iterator
from typing import NamedTuple

from maskwatch.arrays import Pixels
from maskwatch.inference.detector import Detector
from maskwatch.media.images import PORTRAIT, open_image

LEAST_RUNS = 3


class Timing(NamedTuple):
    one_thread_ms: float
    all_threads_ms: float
    """One frame split over every thread: the least delay."""
    frames_per_second: float
    """One frame on each thread: the most work."""


def time_detector(detector: Detector, seconds: float) -> Timing:
    """Medians, each over about `seconds`, on a 640x480 photo with a face in it."""
    pixels = open_image(PORTRAIT).scaled(640, 640)[:480]

    def frames() -> Iterator[Pixels]:
        yield from [pixels] * LEAST_RUNS
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            yield pixels

    def latency(timed: Detector) -> float:
        durations = []
        for frame in frames():
            start = time.perf_counter()
            timed(frame)
            durations.append(time.perf_counter() - start)
        return 1000 * statistics.median(durations)

    one_thread, all_threads = latency(detector.on_one_core()), latency(detector)
    start = time.perf_counter()
    count = sum(1 for _ in detector.map(frames()))
    return Timing(one_thread, all_threads, count / (time.perf_counter() - start))
