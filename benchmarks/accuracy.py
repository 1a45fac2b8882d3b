"""WIDER FACE val and AIZOO val, for bundled models and peers, by the same scorer."""

from collections.abc import Callable
from pathlib import Path

import cv2

from benchmarks.measure import Bars, arguments
from benchmarks.peers import PEERS
from maskwatch import Detections, Detector
from maskwatch.datasets import load_dataset
from maskwatch.metrics import evaluate
from maskwatch.metrics.evaluation import SCORE_FLOOR

BARS = {
    "small": {"easy": 89.1, "medium": 84.6, "hard": 67.8, "mAP50": 94.1, "mAP75": 77.5},
    "large": {"easy": 92.0, "medium": 88.7, "hard": 74.4},
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("models", nargs="*", default=["small", "large", *PEERS])
    parser.add_argument("--imgsz", type=int)
    args = parser.parse_args()
    bars = Bars()
    for name in args.models:
        detector = _peer(name, args.data) if name in PEERS else Detector(name, args.imgsz)
        scores = {}
        if name != "AIZOO":
            curves = evaluate(detector, load_dataset(args.data / "wider/WIDER_val")).wider()
            scores |= {subset: 100 * curve.ap for subset, curve in curves.items()}
        if name == "AIZOO" or (isinstance(detector, Detector) and detector.info.tells_mask_state):
            found = evaluate(detector, load_dataset(args.data / "mask/aizoo/val"))
            scores |= {"mAP50": 100 * found.map50, "mAP75": 100 * found.map75}
        print(name, *(f"{key} {value:.2f}" for key, value in scores.items()), sep="  ", flush=True)
        for key, bar in ({} if args.imgsz else BARS.get(name, {})).items():
            bars.at_least(f"{name} {key}", scores[key], bar)
    bars.exit()


def _peer(name: str, data: Path) -> Callable[[Path], Detections]:
    wrapper, file, _ = PEERS[name]
    peer = wrapper(data / "peers" / file, conf=SCORE_FLOOR)
    return lambda path: peer(cv2.imread(str(path)))


if __name__ == "__main__":
    main()
