"""Darknet's weights file: a header, then each convolution's float32 values with nothing between."""

import math
import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maskwatch.arrays import Floats
from maskwatch.darknet.cfg import Cfg
from maskwatch.errors import ModelError, cause
from maskwatch.files import replacing

Version = tuple[int, int, int]
VERSION = struct.Struct("<3i")
NORM_EPSILON = 1e-5


class Filters(NamedTuple):
    """One convolution's values, in the file's order."""

    bias: Floats
    """(filters,) added after batch norm, if there is one."""
    norm: Floats
    """(3, filters) batch norm's scale, mean and variance; (0, filters) without one."""
    kernel: Floats
    """(filters, channels / groups, size, size)"""


@dataclass(frozen=True, eq=False)
class Weights:
    filters: dict[int, Filters]
    """By layer."""
    version: Version = (0, 2, 5)
    seen: int = 0
    """Images trained on; Darknet's trainer takes up its schedule from here."""


def read_weights(path: Path, cfg: Cfg) -> Weights:
    try:
        with path.open("rb") as file:
            version = VERSION.unpack(file.read(VERSION.size).ljust(VERSION.size, b"\0"))
            expected = VERSION.size + _seen_bytes(version) + 4 * cfg.parameters
            if (length := os.fstat(file.fileno()).st_size) != expected:
                raise ModelError(f"{path}: has {length} bytes, but {cfg.source} needs {expected}")
            seen = int.from_bytes(file.read(_seen_bytes(version)), "little")
            values = np.fromfile(file, "<f4", cfg.parameters)
    except OSError as error:
        raise ModelError(f"{path}: {cause(error)}") from error
    filters = {}
    for index, layer in cfg.convolutions.items():
        own, values = np.split(values, [cfg.parameters_of(index)])
        shape = cfg.kernel_shape(index)
        bias, norm, kernel = np.split(own, [layer.filters, len(own) - math.prod(shape)])
        filters[index] = Filters(bias, norm.reshape(-1, layer.filters), kernel.reshape(shape))
        if not np.isfinite(own).all():
            raise ModelError(f"{path}: layer {index} holds NaN or infinity; did training diverge?")
        if (filters[index].norm[2:] < 0).any():
            raise ModelError(f"{path}: layer {index} has a negative variance; is it another cfg's?")
    return Weights(filters, version, seen)


def write_weights(weights: Weights, path: Path) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(VERSION.pack(*weights.version))
        file.write(weights.seen.to_bytes(_seen_bytes(weights.version), "little"))
        for _, filters in sorted(weights.filters.items()):
            file.writelines(values.astype("<f4", copy=False).tobytes() for values in filters)


def _seen_bytes(version: Version) -> int:
    """The count of images seen grew from 32 to 64 bits in version 0.2."""
    major, minor, _ = version
    return 8 if major * 10 + minor >= 2 else 4
