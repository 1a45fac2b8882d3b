"""ncnn on the CPU. Its graph has one input size, and decodes every cell."""

from pathlib import Path

import ncnn
import numpy as np

from maskwatch.arrays import Pixels
from maskwatch.errors import ModelError, cause
from maskwatch.inference.modelfile import METADATA_KEY, ModelInfo
from maskwatch.inference.runtimes import Candidates

# The converter's names for the input and the outputs.
INPUT, OUTPUTS = "in0", ("out0", "out1", "out2")


class NcnnRuntime:
    input_size: tuple[int, int] | None

    def __init__(self, path: Path, backend: str, threads: int) -> None:
        if path.suffix.lower() != ".param":
            raise ModelError(f"{path}: convert it first, with `maskwatch export --format ncnn`")
        metadata, weights = path.with_suffix(".json"), path.with_suffix(".bin")
        try:
            text = metadata.read_text(encoding="utf-8")
        except (OSError, ValueError) as error:
            raise ModelError(f"{metadata}: cannot load the metadata ({cause(error)})") from error
        self.info = ModelInfo.from_metadata({METADATA_KEY: text}, metadata)
        self.input_size = self.info.input_size(self.info.imgsz)
        self._net = ncnn.Net()
        options = self._net.opt
        options.num_threads = threads
        # On Arm these are on by default, and would round a box's corners to half a pixel.
        options.use_fp16_packed = options.use_fp16_storage = options.use_fp16_arithmetic = False
        if self._net.load_param(str(path)):
            raise ModelError(f"{path}: not an ncnn network")
        if self._net.load_model(str(weights)):
            raise ModelError(f"{weights}: is missing, or does not fit {path.name}")

    def run(self, pixels: Pixels, conf: float) -> Candidates:
        height, width, _ = pixels.shape
        image = ncnn.Mat.from_pixels(pixels, ncnn.Mat.PixelType.PIXEL_RGB, width, height)
        image.substract_mean_normalize([], [1 / 255] * 3)
        with self._net.create_extractor() as extractor:
            extractor.input(INPUT, image)
            failures, outputs = zip(*map(extractor.extract, OUTPUTS), strict=True)
            if any(failures):
                raise ModelError(f"{self.info.name}: ncnn failed to run it; export it again")
            boxes, objectness, probabilities = map(np.asarray, outputs)
            chosen = np.flatnonzero(objectness.ravel() >= conf)
            return Candidates(boxes[chosen], objectness.ravel()[chosen], probabilities[chosen])


load = NcnnRuntime
