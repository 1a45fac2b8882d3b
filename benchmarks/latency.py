"""One thread, from a decoded frame to boxes: ours and each peer in turn, on the same photos."""

import itertools
from collections.abc import Callable, Iterable
from functools import partial

import cv2

from benchmarks.measure import Bars, arguments, interleaved
from benchmarks.peers import PEERS, RUNTIMES
from maskwatch import Detector
from maskwatch.arrays import Pixels

# Width, height and the least that `small` must gain on YuNet-n. The last two are awkward.
SIZES = (
    (640, 480, 2.0),
    (1920, 1080, 1.8),
    (1280, 720, None),
    (3840, 2160, None),
    (1024, 683, None),
    (4032, 3024, None),
)
OURS, RIVAL = "small, onnxruntime", "YuNet-n, onnxruntime"
PHOTOS = 8


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--all", action="store_true", help="also every peer and runtime at 640x480")
    args = parser.parse_args()
    cv2.setNumThreads(1)

    detectors: dict[str, Callable[[Pixels], object]] = {}
    for model, runtime in itertools.product(("small", "large"), RUNTIMES):
        if (name := f"{model}, {runtime}") == OURS or args.all:
            detectors[name] = Detector(model, threads=1, backend=runtime)
    for peer, (wrapper, file, runtimes) in PEERS.items():
        for runtime in runtimes:
            if (name := f"{peer}, {runtime}") == RIVAL or args.all:
                detectors[name] = wrapper(args.data / "peers" / file, runtime)

    paths = sorted((args.data / "mask/aizoo/train").glob("*.jpg"))
    photos = [cv2.imread(str(path)) for path in paths[:: len(paths) // PHOTOS]]

    def race(names: Iterable[str], width: int, height: int) -> dict[str, float]:
        bgr = [cv2.resize(photo, (width, height)) for photo in photos]
        rgb = [cv2.cvtColor(frame, cv2.COLOR_BGR2RGB) for frame in bgr]
        rivals = {}
        for name in names:
            frames = rgb if isinstance(detectors[name], Detector) else bgr
            rivals[name] = partial(_next, detectors[name], itertools.cycle(frames))
        seconds = interleaved(rivals, args.rounds)
        print(f"\n{width}x{height}")
        for name, median in seconds.items():
            print(f"  {name:26}{1000 * median:7.2f} ms{median / seconds[OURS]:7.2f}x")
        return seconds

    bars = Bars()
    for width, height, bar in SIZES:
        seconds = race((OURS, RIVAL), width, height)
        if bar:
            bars.at_least("small against YuNet-n", seconds[RIVAL] / seconds[OURS], bar)
    if args.all:
        race(detectors, 640, 480)
    bars.exit()


def _next(detect: Callable[[Pixels], object], frames: "itertools.cycle[Pixels]") -> None:
    detect(next(frames))


if __name__ == "__main__":
    main()
