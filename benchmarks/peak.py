"""How near the int8 networks run to the most that one core can multiply."""

from functools import partial

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from benchmarks.measure import Bars, interleaved
from maskwatch import Detector
from maskwatch.export.rounding import WEIGHT_LIMIT
from maskwatch.inference.modelfile import find_model
from maskwatch.inference.runtimes import load_runtime
from maskwatch.inference.runtimes.onnxruntime import open_session
from maskwatch.media.images import PORTRAIT, open_image

# Rows, depth and columns: long enough to hide the call, and with weights that stay in the cache.
PRODUCTS = ((1536, 512, 256), (1536, 1024, 256), (768, 1024, 512), (384, 2048, 512))
WIDTH, HEIGHT, ROUNDS = 640, 480, 100


def product(rows: int, depth: int, columns: int) -> partial:
    """Bytes times constant bytes, by the kernel that the convolutions use."""
    random = np.random.default_rng(0)
    weights = random.integers(-WEIGHT_LIMIT, WEIGHT_LIMIT, (depth, columns), np.int8)
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["x", "w"], ["y"])],
        "product",
        [helper.make_tensor_value_info("x", TensorProto.UINT8, (rows, depth))],
        [helper.make_tensor_value_info("y", TensorProto.INT32, (rows, columns))],
        [numpy_helper.from_array(weights, "w")],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    session = open_session(model.SerializeToString(), threads=1)
    return partial(session.run, None, {"x": random.integers(0, 256, (rows, depth), np.uint8)})


def main() -> None:
    pixels = np.ascontiguousarray(open_image(PORTRAIT).scaled(WIDTH, HEIGHT))
    work = {str(shape): product(*shape) for shape in PRODUCTS}
    billions = {str(shape): np.prod(shape) / 1e9 for shape in PRODUCTS}
    for model in ("small", "large"):
        network = load_runtime(find_model(model), None, threads=1)
        info = network.info
        calls = {
            f"{model}, network": partial(network.run, pixels, info.conf),
            f"{model}, array to boxes": partial(Detector(model, threads=1), pixels),
        }
        work |= calls
        billions |= dict.fromkeys(calls, info.bflops / 2 * WIDTH * HEIGHT / info.imgsz**2)
    seconds = interleaved(work, ROUNDS)
    rates = {name: billions[name] / seconds[name] for name in work}
    peak = max(rates[str(shape)] for shape in PRODUCTS)
    for name, rate in rates.items():
        print(f"{name:24}{1000 * seconds[name]:7.2f} ms{rate:7.1f} GMAC/s{rate / peak:6.0%}")
    bars = Bars()
    bars.at_least("small's network, % of the peak", 100 * rates["small, network"] / peak, 60)
    bars.exit()


if __name__ == "__main__":
    main()
