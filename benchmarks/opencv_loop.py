"""The program that `maskwatch detect --json` replaces: OpenCV and its YuNet, on every core.

python benchmarks/opencv_loop.py MODEL FOLDER_OR_VIDEO THREADS
"""

import json
import sys
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2

MODEL, SOURCE, THREADS = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
local = threading.local()


def detect(item: Path | cv2.typing.MatLike) -> str:
    image = cv2.imread(str(item)) if isinstance(item, Path) else item
    scale = 640 / max(image.shape[:2])
    size = round(image.shape[1] * scale), round(image.shape[0] * scale)
    if not hasattr(local, "detector"):
        local.detector = cv2.FaceDetectorYN.create(MODEL, "", size, 0.6)
    local.detector.setInputSize(size)
    _, faces = local.detector.detect(cv2.resize(image, size))
    return json.dumps([] if faces is None else (faces[:, :4] / scale).tolist())


def items() -> Iterator[Path | cv2.typing.MatLike]:
    if SOURCE.is_dir():
        yield from sorted(SOURCE.iterdir())
        return
    video = cv2.VideoCapture(str(SOURCE))
    while (frame := video.read()[1]) is not None:
        yield frame


cv2.setNumThreads(1)  # a frame on each core beats OpenCV's own threads
with ThreadPoolExecutor(THREADS) as pool:
    pending = deque()
    for item in items():
        pending.append(pool.submit(detect, item))
        if len(pending) > 2 * THREADS:
            print(pending.popleft().result())
    for future in pending:
        print(future.result())
