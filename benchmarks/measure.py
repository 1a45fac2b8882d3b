"""Timing rivals fairly, and holding the results to their bars."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

MASKWATCH = (sys.executable, "-m", "maskwatch")


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the data folder that docs/benchmarks.md describes")
    return parser


def arguments_with_inputs(description: str | None) -> argparse.ArgumentParser:
    parser = arguments(description)
    parser.add_argument("clip", type=Path, help="press_masks.mp4")
    parser.add_argument("--inputs", type=Path, default=Path("build/benchmark-inputs"))
    parser.add_argument("--rounds", type=int, default=3)
    return parser


def made_inputs(args: argparse.Namespace) -> Path:
    """In a process of its own, to keep this one small."""
    run_process(sys.executable, "-m", "benchmarks.inputs", args.data, args.clip, args.inputs)
    return args.inputs


def interleaved(
    rivals: Mapping[str, Callable[[], object]], rounds: int, warms_up: bool = True
) -> dict[str, float]:
    """Median seconds. Rivals take turns, so that a noisy machine slows them all alike."""
    durations: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(warms_up + rounds):
        for name, work in rivals.items():
            start = time.perf_counter()
            work()
            durations[name].append(time.perf_counter() - start)
    return {name: statistics.median(times[warms_up:]) for name, times in durations.items()}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run_process(*command: object) -> Cost:
    """Wall time and peak resident memory of a whole process.

    Linux counts the parent's memory at the fork too, so call this from a small process.
    """
    start = time.perf_counter()
    process = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, usage.ru_maxrss * unit / 1e6)


class Bars:
    """Prints each figure beside its bar; `exit` fails if any fell short."""

    def __init__(self) -> None:
        self._missed = 0

    def at_least(self, what: str, value: float, bar: float) -> None:
        self._report(what, value, f"at least {bar:g}", value >= bar)

    def at_most(self, what: str, value: float, bar: float) -> None:
        self._report(what, value, f"at most {bar:g}", value <= bar)

    def exit(self) -> None:
        sys.exit(bool(self._missed))

    def _report(self, what: str, value: float, bar: str, met: bool) -> None:
        self._missed += not met
        print(f"{'ok    ' if met else 'MISSED'} {what}: {value:.2f} ({bar})", flush=True)
