"""Frames a second on a 720p video, decoding included: `python -m benchmarks.edge VIDEO`."""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import Bars, interleaved
from maskwatch import Detector
from maskwatch.inference.modelfile import bundled_names

PAPER_FPS = {"33m-yolo": 19.3, "10m-yolo": 23.3, "5m-yolo": 23.5, "2m-yolo": 25.9}
BAR = 52


def frames_a_second(detectors: dict[str, Detector], video: Path, rounds: int) -> dict[str, float]:
    frames = {}

    def watch(name: str) -> None:
        frames[name] = sum(1 for _ in detectors[name].stream(video))

    seconds = interleaved({name: partial(watch, name) for name in detectors}, rounds)
    return {name: frames[name] / seconds[name] for name in detectors}


def other_runtimes(model: str, folder: Path) -> dict[str, Detector]:
    """Each export raises an error unless it agrees with PyTorch."""
    from maskwatch.export.ncnn import export_ncnn
    from maskwatch.export.openvino import export_openvino
    from maskwatch.nets.weights import load_weights

    detectors = {f"{model}, OpenVINO, bundled file": Detector(model, backend="openvino")}
    exports = (("OpenVINO", export_openvino, ".xml"), ("ncnn", export_ncnn, ".param"))
    for runtime, export, suffix in exports:
        path = folder / runtime / f"{model}{suffix}"
        print(f"{model}, {runtime}: {export(load_weights(model), path)}")
        detectors[f"{model}, {runtime}, float32"] = Detector(path)
    return detectors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--models", nargs="+", default=bundled_names())
    parser.add_argument("--runtimes", action="store_true", help="also OpenVINO and ncnn")
    parser.add_argument("--rounds", type=int, default=3)
    options, bars = parser.parse_args(), Bars()
    for model in options.models:
        with TemporaryDirectory() as folder:
            detectors = {model: Detector(model)}
            detectors |= other_runtimes(model, Path(folder)) if options.runtimes else {}
            speeds = frames_a_second(detectors, options.video, options.rounds)
        for name, speed in speeds.items():
            paper = f" (the paper: {PAPER_FPS[name]})" if name in PAPER_FPS else ""
            print(f"{name}: {speed:.1f} frames a second{paper}", flush=True)
        if model == "2m-yolo":
            bars.at_least("2m-yolo, frames a second", speeds[model], BAR)
    bars.exit()


if __name__ == "__main__":
    main()
