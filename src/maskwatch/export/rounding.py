"""Rounding a convolution's weights so that its output, not each weight, changes least.

Neighbouring pixels and channels are strongly correlated, so the error of rounding one weight can
be passed on to those not yet rounded (Frantar and others, GPTQ), and what is left to the bias.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maskwatch.arrays import Floats
from maskwatch.export.calibration import Patches

# AVX2 adds two byte products in 16 bits and saturates; 2 x 255 x 64 is the most that fits.
WEIGHT_LIMIT = 64
BIAS_LIMIT = 2**30

# Keeps the covariance invertible, and the result sane for inputs that the photos did not show.
DAMPING = 1e-3


class Rounded(NamedTuple):
    weight: NDArray[np.int8]
    scale: Floats
    """One for each output channel."""
    bias: Floats


def round_weights(weight: Floats, bias: Floats, patches: Patches, input_scale: float) -> Rounded:
    groups, size = patches.mean.shape
    exact = weight.reshape(groups, -1, size).astype(np.float64)
    # The floor keeps a dead channel's bias within 32 bits.
    floor = np.maximum(np.abs(bias.reshape(groups, -1)) / input_scale / BIAS_LIMIT, 1e-12)
    scale = np.maximum(np.abs(exact).max(2) / WEIGHT_LIMIT, floor)[..., None]
    covariance = patches.covariance
    steps = np.round(exact / scale) if covariance is None else _diffuse(exact / scale, covariance)
    drift = ((steps * scale - exact) * patches.mean[:, None]).sum(2)
    return Rounded(
        steps.astype(np.int8).reshape(weight.shape),
        scale.ravel().astype(np.float32),
        (bias - drift.ravel()).astype(np.float32),
    )


def _diffuse(weights: NDArray[np.float64], covariance: NDArray[np.float64]) -> NDArray[np.float64]:
    """Round (G, O, K) weights one input at a time, the input that varies most first."""
    variance = covariance.diagonal(axis1=1, axis2=2)
    order = np.argsort(-variance.mean(0))
    ridge = DAMPING * variance.mean(1)[:, None, None] + 1e-8
    damped = covariance[:, order][:, :, order] + ridge * np.eye(len(order))
    spread = np.linalg.cholesky(np.linalg.inv(damped)).mT
    steps = np.ascontiguousarray(weights[..., order].mT)
    for index in range(len(order)):
        rounded = steps[:, index].round().clip(-WEIGHT_LIMIT, WEIGHT_LIMIT)
        error = (steps[:, index] - rounded) / spread[:, index, index, None]
        steps[:, index] = rounded
        steps[:, index + 1 :] -= spread[:, index, index + 1 :, None] * error[:, None]
    return steps.mT[..., np.argsort(order)]
